"""The operator's slow reading of a large study, in a process of its own.

Python runs one thread at a time. In the server's process, each query of each rater would wait its
turn behind a report or an export.
"""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any, TypeVar

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError

Result = TypeVar("Result")
# With fewer there is no crowd to hold up, and starting a process would take longer than the work.
FEWEST_ASSIGNMENTS = 1000
_IDLE_SECONDS = 300


def read_aside(database: SqliteFile, work: Callable[..., Result], *values: Any) -> Result:
    """Return `work(database, *values)`, which must write nothing to the database."""
    with database.reading() as db:
        (assignments,) = db.execute("select ifnull(max(id), 0) from assignments").fetchone()
    if assignments < FEWEST_ASSIGNMENTS:
        return work(database, *values)
    from joblib.externals.loky import get_reusable_executor

    # Two, so that the list of studies need not wait for an export.
    processes = get_reusable_executor(2, timeout=_IDLE_SECONDS, initializer=_end_with_server)
    try:
        result: Result = processes.submit(_read, database.path, work, *values).result()
    except BrokenExecutor:
        raise QacapError("The work was cut short, perhaps for lack of memory. Try again.") from None
    return result


def _read(file: Path, work: Callable[..., Result], *values: Any) -> Result:
    return work(SqliteFile(file), *values)


def _end_with_server() -> None:
    import psutil

    def wait(server: psutil.Process) -> None:
        server.wait()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, args=[psutil.Process(os.getppid())], daemon=True).start()
