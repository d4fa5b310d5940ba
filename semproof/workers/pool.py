"""Running jobs in warm worker processes.

They are plain subprocesses, not `multiprocessing` children, so a script needs no `__main__` guard.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from semproof.errors import InputError

A = TypeVar("A")
B = TypeVar("B")
GRACE = 0.25  # time for a job that keeps its own deadline to report
BOOT = "import sys; sys.path[:] = sys.argv[1:]; from semproof.workers.serve import serve; serve()"
ONE_CORE = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "PYTHONHASHSEED": "0"}


class WorkerFailed(Exception):
    """The job was stopped or crashed. The message is the reason for an `unknown`."""


class Worker:
    def __init__(self) -> None:
        self.is_ready = self.is_late = False
        self.process = subprocess.Popen(
            [sys.executable, "-c", BOOT, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_CORE,
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then stops its workers
        )

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        if not self.is_ready:
            with suppress(EOFError, pickle.UnpicklingError):
                self.is_ready = bool(pickle.load(self.process.stdout))

    def run(self, name: str, args: tuple[Any, ...], seconds: float) -> tuple[str, Any]:
        assert self.process.stdin
        assert self.process.stdout
        self.wait_until_ready()
        timer = threading.Timer(min(seconds + GRACE, 1e8), self._expire)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(pickle.dumps((name, args, seconds)), self.process.stdin)
            self.process.stdin.flush()
            outcome: tuple[str, Any] = pickle.load(self.process.stdout)
            return outcome
        except (EOFError, OSError, pickle.UnpicklingError):
            if self.is_late:
                return "failed", out_of_time(seconds)
            return "failed", f"the worker died (status {self.process.wait()}); it may have run out of memory"
        finally:
            timer.cancel()

    def _expire(self) -> None:
        self.is_late = True
        self.process.kill()

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


def out_of_time(seconds: float) -> str:
    return f"not decided within the timeout of {seconds:.3g} s"


_idle: list[Worker] = []


def warm_up() -> None:
    """Start a worker now, so that it loads while the caller does something else."""
    if not _idle:
        _idle.append(Worker())


@atexit.register
def stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class Crew:
    """The workers that one task has borrowed, so that they can all be stopped at once.

    A task within a task has a crew of its own, which stops with its `parent` but does not stop it.
    """

    def __init__(self, parent: "Crew | None" = None) -> None:
        self.busy: set[Worker] = set()
        self.was_left = False
        self.lineage: list[Crew] = [self, *(parent.lineage if parent else ())]

    @property
    def is_dismissed(self) -> bool:
        return any(crew.was_left for crew in self.lineage)

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, ()  # on another machine, a crew of its own

    def _borrow(self) -> Worker:
        with suppress(IndexError):
            while (worker := _idle.pop()).process.poll() is not None:
                worker.stop()
            return worker
        return Worker()

    def call(self, name: str, *args: Any, seconds: float) -> Any:
        """Run `module:function` on the arguments in a worker, and kill it if it takes over `seconds`."""
        worker, status = self._borrow(), "failed"
        for crew in self.lineage:
            crew.busy.add(worker)
        try:
            status, value = ("failed", "cancelled") if self.is_dismissed else worker.run(name, args, seconds)
        finally:
            for crew in self.lineage:
                crew.busy.discard(worker)
            if status == "failed":
                worker.stop()
            else:
                _idle.append(worker)
        if status != "done":
            raise (InputError if status == "refused" else WorkerFailed)(value)
        return value

    def map(
        self, function: Callable[[A], B], items: Iterable[A], jobs: int, executor: Executor | None = None
    ) -> Generator[B]:
        """Results in order, from `jobs` items at a time. Leaving early stops whatever is still running."""
        pending: deque[Future[B]] = deque()
        with ThreadPoolExecutor(jobs) as threads:
            try:
                for item in items:
                    pending.append((executor or threads).submit(function, item))
                    while len(pending) > 8 * jobs or (pending and pending[0].done()):
                        yield pending[0].result()
                        pending.popleft()
                while pending:
                    yield pending[0].result()
                    pending.popleft()
            finally:
                for future in pending:
                    future.cancel()
                self.was_left = bool(pending)
                for worker in list(self.busy):
                    worker.process.kill()


def call(name: str, *args: Any, seconds: float) -> Any:
    return Crew().call(name, *args, seconds=seconds)


def job_count(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= 1024:
        raise InputError(f"jobs should be from 1 to 1024, not {jobs}")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def checked_timeout(seconds: float) -> float:
    if not seconds > 0:
        raise InputError(f"the timeout should be a positive number of seconds, not {seconds}")
    return min(seconds, 1e8)
