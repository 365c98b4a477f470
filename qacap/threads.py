"""Keeps torch's threads from fighting other programs for the processor."""

import os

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
