"""The thread that keeps slow work away from the executor."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")


class Worker(Generic[Job]):
    """Works on one job at a time. A job that waits is replaced by a newer one, and counted."""

    def __init__(self, work: Callable[[Job], None]) -> None:
        self.dropped = 0
        self._work = work  # must not raise
        self._changed = threading.Condition()
        self._waiting: Job | None = None
        self._busy = self._closed = False
        self._thread = threading.Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = job
            self._changed.notify_all()

    def wait(self) -> None:
        """Return when nothing waits and nothing is being worked on."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting is None and not self._busy)

    def close(self, timeout_s: float | None = None) -> None:
        """Discard the waiting job, and give the current one this long to finish."""
        with self._changed:
            self._closed, self._waiting = True, None
            self._changed.notify_all()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        while (job := self._next()) is not None:
            self._work(job)
            del job  # it holds a whole frame

    def _next(self) -> Job | None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting is not None or self._closed)
            job, self._waiting = self._waiting, None
            self._busy = job is not None
            return job
