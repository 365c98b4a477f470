"""Doing two pieces of work at once, each with half of torch's threads.

Threads that share each operation wait for one another hundreds of times in an encoder's pass. On
two cores, two passes side by side take two thirds of the time that they take in turn.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

_Done = TypeVar("_Done")
LANES = 2
_lane = threading.local()  # in a lane, `shared` is how many threads all the lanes have


def side_by_side(jobs: Iterable[Callable[[], _Done]], is_slow: bool = True) -> list[_Done]:
    """Each job's result, in order. With one thread, or on a GPU, the jobs take turns.

    So do quick jobs, such as reading the cache, which must not wait for torch to be imported.
    """
    if not is_slow:
        return [job() for job in jobs]
    import torch

    from qacap.models.runtime.precision import Runtime

    jobs, threads = list(jobs), torch.get_num_threads()
    # A lane that waited for the lanes would wait for ever.
    is_lane = hasattr(_lane, "shared")
    if min(len(jobs), threads) < LANES or is_lane or Runtime.best().device.type != "cpu":
        return [job() for job in jobs]
    return list(_open_lanes(threads).map(lambda job: job(), jobs))


def all_threads() -> int:
    """How many threads torch has outside the lanes."""
    import torch

    return getattr(_lane, "shared", None) or torch.get_num_threads()


@cache
def _open_lanes(threads: int) -> ThreadPoolExecutor:
    import torch

    pool, all_started = ThreadPoolExecutor(LANES, "qacap-lane"), threading.Barrier(LANES)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # or torch would undo the next line at its first operation
        torch.set_num_threads(threads // LANES)
        _lane.shared = threads
        all_started.wait()

    list(pool.map(take_share, range(LANES)))
    # torch keeps a number for each thread, and gives a new thread the one that was set last.
    torch.set_num_threads(threads)
    return pool
