"""Naming, reading and writing files."""

import hashlib
import io
import json
import uuid
from pathlib import Path
from typing import Any

from qacap.errors import QacapError

# COCO's largest caption file has 150 MB.
MAX_JSON_BYTES = 500_000_000


def short_hash(text: str) -> str:
    """Return 16 hex digits that stand for a text, for use in a file's name."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_limited(file: Path, limit: int) -> bytes:
    """Read a file, or refuse it at once if it has more than `limit` bytes."""
    too_large = QacapError(f"{file} is over the limit of {limit // 10**6:,} MB.")
    content = io.BytesIO()
    try:
        if file.stat().st_size > limit:
            raise too_large
        # A pipe states no size, so what is read is counted too.
        with file.open("rb") as source:
            while block := source.read(2**20):
                if content.tell() + content.write(block) > limit:
                    raise too_large
    except OSError as error:
        raise QacapError(f"Cannot read {file}: {error.strerror}.") from None
    return content.getvalue()


def read_versioned(file: Path, kind: str, version: int) -> dict[str, Any]:
    """Read a JSON file that qacap wrote, in this format `version` or an earlier one."""
    try:
        values = json.loads(read_limited(file, MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise QacapError(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(values, dict) or "format_version" not in values:
        raise QacapError(f"{file} is not a qacap {kind} file: it has no format version.")
    if values["format_version"] not in range(1, version + 1):
        raise QacapError(
            f"{file} has {kind} format {values['format_version']}, and this qacap reads "
            f"format {version}. Upgrade qacap."
        )
    return values


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a kill leaves the old content or the new, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
