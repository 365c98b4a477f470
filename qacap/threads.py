"""Keeps threads from wasting the processor: by spinning, or by loading one model twice."""

import os
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar, cast

_Given = ParamSpec("_Given")
_Loaded = TypeVar("_Loaded")

# Under a millisecond. A shorter spin slows an idle machine, which must wake its threads too often.
_GNU_SPINS = "10000"
_SETTINGS = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME")


def let_idle_threads_sleep() -> None:
    """Make OpenMP's threads sleep while they wait, unless the user has chosen how they wait.

    By default, a thread spins for milliseconds while it waits for another. On a busy machine the
    other is often not running, and one token has hundreds of such waits. OpenMP reads these
    settings once, so this must run before torch is imported.
    """
    if not any(name in os.environ for name in _SETTINGS):
        os.environ.update(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT=_GNU_SPINS)


def once(load: Callable[_Given, _Loaded]) -> Callable[_Given, _Loaded]:
    """Like `functools.cache`, but a second thread waits for the first one's result."""
    lock, cached = threading.Lock(), cast(Callable[_Given, _Loaded], cache(load))

    @wraps(load)
    def in_turn(*given: _Given.args, **named: _Given.kwargs) -> _Loaded:
        with lock:
            return cached(*given, **named)

    return in_turn
