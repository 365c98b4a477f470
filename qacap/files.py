"""Naming, reading and writing files."""

import hashlib
import json
import uuid
from pathlib import Path
from typing import Any

from qacap.errors import QacapError


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_versioned(file: Path, kind: str, version: int) -> dict[str, Any]:
    """A JSON file that qacap wrote, in this format `version` or an earlier one."""
    try:
        values = json.loads(file.read_bytes())
    except OSError as error:
        raise QacapError(f"Cannot read {file}: {error.strerror}.") from None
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
    """A kill leaves the old content or the new, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
