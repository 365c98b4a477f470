"""The one thread that runs the models, and the line of visitors who wait for it."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from qacap.errors import QacapError

Result = TypeVar("Result")
# Each holds a thread while they wait. Gradio has 40, and the plain pages share 64 with raters.
MAX_WAITING = 32
_SECONDS_BETWEEN_LOOKS = 0.1
_NICENESS = 10


def _give_way_to_pages() -> None:
    """A rater needs a core for milliseconds, and should not queue behind a caption for it."""
    # Only on Linux is this for one thread, and for those that torch then starts from it.
    if sys.platform == "linux":
        os.nice(_NICENESS)


class Worker:
    """First come, first served. Two jobs at once would only halve each other's cores."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(max_workers=1, initializer=_give_way_to_pages)
        self._line: list[Future[Any]] = []
        self._preparing = 0
        self._lock = threading.Lock()

    @property
    def is_idle(self) -> bool:
        return all(job.done() for job in self._line)

    @contextmanager
    def holding_a_place(self) -> Iterator[None]:
        """For the slow work that comes before a job, such as opening its photo."""
        with self._lock:
            self._refuse_if_full()
            self._preparing += 1
        try:
            yield
        finally:
            with self._lock:
                self._preparing -= 1

    def submit(self, job: Callable[[], Result], may_refuse: bool = True) -> Future[Result]:
        with self._lock:
            if may_refuse:
                self._refuse_if_full()
            future = self._pool.submit(job)
            self._line = [waiting for waiting in self._line if not waiting.done()] + [future]
        return future

    def places(self, future: Future[Any], wanted: Callable[[], bool]) -> Iterator[int]:
        """Yield the number of jobs ahead a few times a second, until done or no longer wanted."""
        try:
            while wanted() and not future.done():
                yield self._ahead_of(future)
                wait([future], _SECONDS_BETWEEN_LOOKS)
        finally:
            future.cancel()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _refuse_if_full(self) -> None:
        if self._preparing + sum(not job.done() for job in self._line) >= MAX_WAITING:
            raise QacapError("Many people are waiting. Try again in a minute.")

    def _ahead_of(self, future: Future[Any]) -> int:
        line = self._line
        place = line.index(future) if future in line else 0
        return sum(not earlier.done() for earlier in line[:place])
