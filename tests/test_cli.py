import json
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import semproof
from semproof.cli.commands import app

SUITE = """
[let]
ab = "a*b"

[[claim]]
name = "good"
diagram = "model.dagitty"
claim = "effect(Y,X) == ab"

[[claim]]
name = "misspelt"
diagram = "X -> Y"
claim = "var(X) > 0"
expcet = "proved"

[[claim]]
name = "größer"
diagram = "X -> Y"
claim = "cov(X,Y) > 0"

[[claim]]
name = "swept"
family = "polytree"
max_nodes = 4
claim = "deflation"
"""
ODD = '"<b>&\\"x" -> "$a_b$" -> Y; "<b>&\\"x" <-> Y'
ODD_NAMES = {'<b>&"x', "$a_b$"}


@pytest.mark.parametrize(
    ("claim", "code", "keys"),
    [
        ("-a^2 < 0", 0, {"trust"}),
        ("-a > 0", 1, {"witness", "counterexample"}),
        ("a^2 < 0 implies a > 0", 4, {"reason"}),
    ],
)
def test_check_exit_codes_and_json(cli, claim, code, keys):
    done = cli("check", "X -> Y [beta=a]", claim, "--json")
    assert done.returncode == code
    assert json.loads(done.stdout).keys() == {"verdict", "seconds", "domain", "notes", *keys}


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "X -> Y", "cov(X,Q) > 0", "--json"],
        ["check", "X -> Y", "var(X) > 0", "--timeout", "0"],
        ["check", "X -> Y", "var(X) > 0", "--report", "no/such/folder.html"],
        ["check", "X -> Y", "var(X) > 0", "--standardised"],
        ["sweep", "deflation", "--family", "trees"],
        ["sweep", "deflation", "--max-nodes", "99"],
        ["sweep", "cov(X,Y) > 0"],
        ["simpson", "X -> Y"],
        ["show", "X -> Y", "--output", "picture.bmp"],
        ["bound", "X -> Y", "var(X) > 0"],
    ],
    ids=shlex.join,
)
def test_bad_input_exits_2_with_nothing_on_standard_output(cli, arguments):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, bool(done.stderr)) == (2, "", True)


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_one_bad_case_does_not_hide_the_others(cli, tmp_path, saved):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "model.dagitty").write_bytes(saved("X -> M [beta=a]\n\nM -> Y [beta=b]\n"))
    (tmp_path / "in" / "suite.toml").write_bytes(saved(SUITE))
    done = cli("run", "in/suite.toml", "--json", "--junit", "junit.xml")
    verdicts = [(line["name"], line["verdict"]) for line in map(json.loads, done.stdout.splitlines())]
    assert verdicts == [("good", "proved"), ("misspelt", "error"), ("größer", "refuted"), ("swept", "proved")]
    assert done.returncode == 2
    assert "in/suite.toml:10: misspelt: unknown key 'expcet'; did you mean 'expect'?" in done.stderr
    cases = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase")
    assert [[child.tag for child in case] for case in cases] == [[], ["error"], ["failure"], []]


def test_run_exits_1_for_a_wrong_verdict_and_else_3_for_an_unknown(cli, tmp_path):
    slow = '[[claim]]\nfamily = "singly-connected"\nmax_nodes = 9\nclaim = "deflation"\n'
    for text, code in ((slow, 3), (slow + '[[claim]]\ndiagram = "X"\nclaim = "1 > 2"\n', 1)):
        (tmp_path / "s.toml").write_text(text)
        assert cli("run", "s.toml", "--timeout", "1").returncode == code


def test_verdicts_and_witnesses_repeat_from_run_to_run(cli):
    arguments = ["check", "Z -> X -> Y; Z -> Y; X <-> Y; W <-> Z", "forall {S}: corr(X,Y|S) < 0.99", "--standardized"]
    assert cli(*arguments).stdout == cli(*arguments).stdout


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_help_has_an_example(cli, command):
    assert f"  semproof {command} " in cli(command, "--help").stdout.partition("Example")[2]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for key, value in attributes if key in ("src", "href", "xlink:href") and value[0] != "#"]

    def handle_data(self, data):
        self.texts.add(data.strip())


def test_a_report_is_self_contained_and_names_stay_text(cli, tmp_path):
    cli("check", ODD, 'cov("$a_b$",Y) > 0', "--report", "r.html")
    text = (tmp_path / "r.html").read_text("utf-8")
    page = Page(text)
    assert page.texts >= {*ODD_NAMES, "refuted"}
    assert ("svg" in page.tags, "script" in page.tags, page.links, "<b>&" in text) == (True, False, [], False)


def test_a_census_report_is_a_gallery(cli, tmp_path):
    cli("sweep", "deflation", "--family", "dag", "--max-nodes", "3", "--census", "--report", "r.html")
    assert Page((tmp_path / "r.html").read_text("utf-8")).tags.count("svg") == 1 + 4 + 1


@pytest.mark.parametrize(("name", "start"), [("d.png", b"\x89PNG"), ("d.pdf", b"%PDF"), ("d.svg", b"<?xml")])
def test_pictures(tmp_path, name, start):
    subjects = [
        ODD,
        semproof.simpson("Z -> X -> Y; Z -> Y", "X", "Y"),
        semproof.when("X -> Y [beta=a]", "a > errvar(X)"),
    ]
    for subject in subjects:
        semproof.draw(subject, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_diagrams_and_results_display_in_a_notebook():
    drawn = ElementTree.fromstring(semproof.load(ODD)._repr_svg_())
    assert {element.text for element in drawn.iter()} >= ODD_NAMES
    results = [
        semproof.check(ODD, "var(Y) > 0"),
        semproof.explain(ODD, "var(Y)"),
        semproof.bound("X -> Y", "corr(X,Y)"),
    ]
    assert all("svg" in Page(result._repr_html_()).tags for result in results)


def test_two_outputs_may_not_share_a_file(cli, tmp_path):
    done = cli("check", "X -> Y", "var(Y) > 0", "--certificate", "same", "--smtlib", "./same")
    assert (done.returncode, "named twice" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
