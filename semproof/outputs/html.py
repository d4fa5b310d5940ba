"""Results as HTML, for a report or a notebook. Nothing is loaded from elsewhere, and there is no script."""

from collections.abc import Iterable
from html import escape

from semproof.features.suites import CaseResult
from semproof.outputs import answers  # noqa: F401 (registers with `tell`)
from semproof.outputs.blocks import Block, Line, Listing, Pictures, Table, Title
from semproof.outputs.drawing import MAX_DRAWN, diagram_svg
from semproof.outputs.telling import tell

STYLE = """
.semproof { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 62rem; margin: auto;
  padding: .5rem 1rem 1rem; overflow-wrap: anywhere }
.semproof + .semproof { border-top: 1px solid #d5d9e0 }
.semproof h2 { font: 600 1.1rem/1.6 ui-monospace, monospace }
.semproof h3 { font-size: 1rem; margin: .9rem 0 .2rem }
.semproof p { margin: .25rem 0 }
.semproof pre { background: #f4f5f8; padding: .6rem .8rem; margin: 0; white-space: pre-wrap }
.semproof .verdict { padding: .1rem .5rem; margin-right: .6rem; border-radius: .3rem; color: #fff; background: #5b6472 }
.semproof .proved, .semproof .always { background: #17713f }
.semproof .refuted, .semproof .never, .semproof .error { background: #b3261e }
.semproof .unknown, .semproof .vacuous { background: #8a5a00 }
.semproof table { border-collapse: collapse; margin: .6rem 0 }
.semproof th, .semproof td { padding: .15rem .8rem; border-bottom: 1px solid #d5d9e0; text-align: left }
.semproof .pictures { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center }
.semproof .pictures svg { max-width: 100%; height: auto }
.semproof .gallery svg { width: 8.5rem; height: 8.5rem; border: 1px solid #e4e7ec }
"""


def _html(block: Block) -> str:
    match block:
        case Title(verdict, subject):
            badge = f'<span class="verdict {escape(verdict)}">{escape(verdict)}</span>' * bool(verdict)
            return f"<h2>{badge}{escape(subject)}</h2>"
        case Line(label, text):
            return f"<p>{f'<b>{escape(label)}:</b> ' * bool(label)}{escape(text)}</p>"
        case Listing(label, lines):
            return f"<h3>{escape(label)}</h3><pre>{escape(chr(10).join(lines))}</pre>"
        case Table(header, rows):
            cells = [
                "".join(f"<{tag}>{escape(c)}</{tag}>" for c in row)
                for tag, row in [("th", header), *(("td", r) for r in rows)]
            ]
            return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        case Pictures(label, diagrams, witness):
            drawn = (
                diagram_svg(d, witness) if len(d.nodes) <= MAX_DRAWN else f"<pre>{escape(str(d))}</pre>"
                for d in diagrams
            )
            is_gallery = bool(label) and witness is None
            heading = f"<h3>{escape(label)}</h3>" * is_gallery
            return f'{heading}<div class="pictures{" gallery" * is_gallery}">{"".join(drawn)}</div>'


def _section(subject: object) -> str:
    blocks = subject if isinstance(subject, list) else tell(subject)
    return '<section class="semproof">\n' + "\n".join(map(_html, blocks)) + "\n</section>\n"


def as_fragment(subject: object) -> str:
    return f"<style>{STYLE}</style>{_section(subject)}"


def as_suite_page(cases: list[CaseResult], summary: str) -> str:
    """A table of all the cases, and then each in full, the failures first."""
    cases = sorted(cases, key=bool)
    rows = [["ok" if case else "FAIL", case.name, case.verdict, case.expect] for case in cases]
    return as_page([[Title("", summary), Table(["", "case", "verdict", "expected"], rows)], *cases])


def as_page(subjects: Iterable[object]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>semproof report</title>'
    body = "".join(map(_section, subjects))
    return f'<!doctype html>\n<html lang="en"><head>{head}<style>{STYLE}</style></head><body>\n{body}</body></html>\n'
