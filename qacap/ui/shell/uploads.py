"""Visitors' files: in memory or in a folder of our own, and not for long."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from qacap.errors import PhotoError, QacapError
from qacap.files import scratch_folder

UPLOAD_MINUTES = 30
CHECK_SECONDS = 60
# Due a check early, so that nothing outlives the promise.
KEEP_SECONDS = UPLOAD_MINUTES * 60 - CHECK_SECONDS
MAX_BYTES_IN_MEMORY = 300_000_000

# What has arrived of each form that is being read or answered. Only the event loop changes it.
_in_memory: Counter[int] = Counter()


class _ParserInMemory(MultiPartParser):
    spool_max_size = 0  # no limit, where Starlette moves a file of over 1 MB to the disk


@asynccontextmanager
async def form_in_memory(request: Request) -> AsyncIterator[FormData]:
    """A request's form, whose files never reach the disk."""

    async def counted() -> AsyncGenerator[bytes, None]:
        async for chunk in request.stream():
            _in_memory[id(request)] += len(chunk)
            if _in_memory.total() > MAX_BYTES_IN_MEMORY:
                raise QacapError("Many people are sending photos. Try again in a minute.")
            yield chunk

    has_files = request.headers.get("content-type", "").lower().startswith("multipart/")
    try:
        yield await (
            _ParserInMemory(request.headers, counted()).parse() if has_files else request.form()
        )
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
    finally:
        del _in_memory[id(request)]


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
