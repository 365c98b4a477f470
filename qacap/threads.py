"""Keeps torch's threads from fighting other programs for the processor."""

import os

# About 70 microseconds, which bridges the gap between two of a model's operations.
_GNU_SPINS = "1000"
_SETTINGS = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME")


def let_idle_threads_sleep() -> None:
    """Make OpenMP's threads sleep while they wait, unless the user has chosen how they wait.

    By default, a thread spins for milliseconds while it waits for another. On a busy machine the
    other is often not running, and one token has hundreds of such waits. OpenMP reads these
    settings once, so this must run before torch is imported.
    """
    if not any(name in os.environ for name in _SETTINGS):
        os.environ.update(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT=_GNU_SPINS)
