"""The loop inside a worker process: read a job, run it, write the outcome."""

import faulthandler
import importlib
import os
import pickle
import queue
import sys
import threading
from typing import Any

from semproof.errors import InputError

MEMORY_LIMIT = 2_000_000_000
ORPHAN_GRACE = 5.0


def serve() -> None:
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT if hard < 0 else min(hard, MEMORY_LIMIT), hard))
    sys.setrecursionlimit(5000)
    # Libraries print to standard output when they abort, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    importlib.import_module("semproof.features.check.deciding")
    outcome: tuple[str, Any] = "done", None
    while True:
        pickle.dump(outcome, replies)
        replies.flush()
        outcome = _run(jobs.get())


def _listen(jobs: "queue.SimpleQueue[bytes]") -> None:
    """Ends the process as soon as its parent is gone, even in the middle of a job."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _run(job: bytes) -> tuple[str, Any]:
    try:
        name, args, seconds = pickle.loads(job)
        # This watchdog needs no interpreter lock, so it also ends an orphan that is stuck inside FLINT.
        faulthandler.dump_traceback_later(min(seconds, 1e8) + ORPHAN_GRACE, exit=True)
        module, function = name.split(":")
        return "done", getattr(importlib.import_module(module), function)(*args)
    except InputError as error:
        return "refused", str(error)
    except MemoryError:
        return "failed", "the worker ran out of memory"
    except Exception as error:
        return "failed", f"internal error, please report it: {error!r}"
    finally:
        faulthandler.cancel_dump_traceback_later()
