"""The `semproof` command and its subcommands."""

from typing import Annotated

from typer import Exit, Option, Typer

from semproof.cli import asking, checking

app = Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"semproof {version('semproof')}")
        raise Exit


@app.callback()
def _(version: Annotated[bool, Option("--version", callback=_version, help="Print the version.")] = False) -> None:
    """Prove or refute claims about linear structural equation models.

    Exit codes: 0 proved, 1 refuted, 2 bad input, 3 unknown, 4 vacuous.
    """


# A claim may begin with a minus sign, so in these commands a word that is no option is an argument.
TAKE_CLAIMS = (checking.check, checking.sweep, asking.explain, asking.bound, asking.when)
for command in (
    *TAKE_CLAIMS,
    checking.run,
    checking.verify,
    asking.simpson,
    asking.show,
    asking.corpus,
    checking.theorems,
):
    summary = (command.__doc__ or "").partition("\n")[0]
    app.command(short_help=summary, context_settings={"ignore_unknown_options": command in TAKE_CLAIMS})(command)
