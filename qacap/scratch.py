"""Private temporary folders that do not outlive their process for long, even if it is killed."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "qacap-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a folder, after deleting those that killed processes left beside it."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        # The system frees a lock when its process dies. One that is still held raises an OSError.
        with suppress(OSError):
            if lock.with_suffix("").exists():
                with _owning(lock.with_suffix("")):
                    pass
    with _owning(folder := parent / f"{_PREFIX}{secrets.token_hex(8)}"):
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    file = folder.with_suffix(".lock")
    (lock := FileLock(file, timeout=0, mode=0o600, thread_local=False)).acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        if not folder.exists():
            file.unlink(missing_ok=True)
