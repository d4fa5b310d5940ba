"""The entry point: start a worker, run the command, and turn every way of ending into an exit code."""

import os
import signal
import sys
from io import TextIOWrapper

from semproof.errors import InputError
from semproof.workers.pool import warm_up

NEEDS_NO_WORKER = {"--help", "--version", "show"}


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if len(sys.argv) > 1 and NEEDS_NO_WORKER.isdisjoint(sys.argv):
            warm_up()
        from semproof.cli.commands import app

        app(prog_name="semproof")
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, OSError) as error:
        # Whatever could not be written must not be tried again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        print(f"semproof: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        print(f"semproof: internal error, please report it: {error!r}", file=sys.stderr)
        sys.exit(3)
