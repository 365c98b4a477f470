"""Visitors' files: in a folder of our own, and not for long."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from qacap.errors import PhotoError
from qacap.files import scratch_folder

UPLOAD_MINUTES = 30
CHECK_SECONDS = 60
# Due a check early, so that nothing outlives the promise.
KEEP_SECONDS = UPLOAD_MINUTES * 60 - CHECK_SECONDS


@contextmanager
def private_temporary_files() -> Iterator[Path]:
    """Keep all of this process's temporary files in scratch folders, and yield that of uploads.

    Gradio's own folder is shared, readable by all, and left full if a page is open at shutdown.
    """
    parent, usual = os.environ.get("GRADIO_TEMP_DIR"), tempfile.tempdir
    with scratch_folder(Path(parent) if parent else None) as uploads, scratch_folder() as others:
        os.environ["GRADIO_TEMP_DIR"], tempfile.tempdir = str(uploads), str(others)
        try:
            yield uploads
        finally:
            tempfile.tempdir = usual


def uploaded_file(sent: Mapping[str, Any]) -> Path:
    """The file that a page's script says it uploaded, if it really is an upload."""
    if sent.get("error"):
        raise PhotoError(str(sent["error"]))
    with suppress(OSError, ValueError):
        folder, path = Path(os.environ["GRADIO_TEMP_DIR"]), Path(str(sent.get("path")))
        # Checked before it is resolved too, which on Windows could reach another machine.
        if path.is_relative_to(folder) and path.resolve(strict=True).is_relative_to(folder):
            return path
    raise PhotoError("The upload is not on the server. Choose it again.")


def delete_old_uploads(folder: Path) -> None:
    for file in folder.rglob("*"):
        with suppress(OSError):
            if file.is_file() and time.time() - file.stat().st_mtime > KEEP_SECONDS:
                file.unlink()
