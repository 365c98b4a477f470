"""Naming, reading and writing files."""

import hashlib
import importlib
import io
import json
import logging
import re
import secrets
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock

from qacap.errors import QacapError, SettingError

# COCO's largest caption file has 150 MB.
MAX_JSON_BYTES = 500_000_000
_MAX_TEXT_BYTES = 100_000_000
_SCRATCH_PREFIX = "qacap-scratch-"
# No text holds these, and a photo, an archive or a PDF soon does.
_NOT_TEXT = re.compile(r"[\x00-\x08]")
_WORD_BEYOND_ASCII = re.compile(r"[A-Za-z\d]{0,20}[^\x00-\x7f\s][^\s,;\"<>|]{0,20}")

log = logging.getLogger(__name__)
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # `read_saved_text` says it more plainly

Warn = Callable[[str], object]


@dataclass(frozen=True)
class SavedText:
    """A file's text, and what is needed to write it back as it was."""

    text: str
    encoding: str
    byte_order_mark: bytes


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


def read_saved_text(
    file: Path, limit: int, warn: Warn = log.warning, is_html: bool = False
) -> SavedText:
    """Read what a person saved in UTF-8, UTF-16 or Windows-1252, or as a web page declares.

    `warn` is told if the letters are a guess.
    """
    from bs4.dammit import EncodingDetector, UnicodeDammit

    content = read_limited(file, limit)
    declared = (is_html and EncodingDetector.find_declared_encoding(content, is_html)) or ""
    # Browsers read these two as Windows-1252, and UTF-16 is known by its byte-order mark.
    stated = [] if re.fullmatch("|iso-?8859-1|latin-?1|utf.*", declared) else [declared]
    read = UnicodeDammit(content, user_encodings=["utf-8", *stated, "windows-1252"])
    text, encoding = read.unicode_markup or "", read.original_encoding or "utf-8"
    if len(_NOT_TEXT.findall(text[:200])) > 2:
        raise QacapError(
            f"{file} is not plain text. If it is not a photo or another kind of file, save it "
            "again as UTF-8."
        )
    is_known = encoding.startswith("utf") or encoding == declared
    if (read.contains_replacement_characters or not is_known) and (
        word := _WORD_BEYOND_ASCII.search(text)
    ):
        warn(
            f"{file} is not in UTF-8, so its letters are a guess: one word was read as "
            f"{word[0]!r}. If that is wrong, save it as UTF-8. In Excel, choose CSV UTF-8."
        )
    return SavedText(text, encoding, content[: len(content) - len(read.markup)])


def warn_once(file: Path, warning: str) -> None:
    """Log a warning about a file that one command reads several times."""
    _log_once(warning, file.resolve(), file.stat().st_mtime_ns)


def read_text(file: Path) -> str:
    """Read a file whose format is always UTF-8, as TOML and Flickr8k's lists are."""
    try:
        return read_limited(file, _MAX_TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(file, error) from None


def load_json(file: Path, text: str | None = None, **options: Any) -> Any:
    """Read a JSON file of any shape, or its `text`. `options` are those of `json.loads`."""
    try:
        return json.loads(read_limited(file, MAX_JSON_BYTES) if text is None else text, **options)
    except UnicodeDecodeError as error:
        raise _not_utf8(file, error) from None
    except ValueError as error:
        raise QacapError(f"{file} is not valid JSON: {error}.") from None
    except RecursionError:
        raise QacapError(f"{file} is not valid JSON: it is nested too deeply.") from None


def read_versioned(file: Path, kind: str, version: int) -> dict[str, Any]:
    """Read a JSON file that qacap wrote, in this format `version` or an earlier one."""
    values = load_json(file)
    if not isinstance(values, dict) or "format_version" not in values:
        raise QacapError(f"{file} is not a qacap {kind} file: it has no format version.")
    check_version(file, kind, values["format_version"], version)
    return values


def check_version(file: object, kind: str, found: object, newest: int) -> None:
    """Refuse a file's format version, unless it is one from 1 to the `newest`."""
    if not isinstance(found, int | float) or not (found >= 1 and found % 1 == 0):
        raise QacapError(
            f"{file}: the format_version must be a whole number without quotes, such as {newest}."
        )
    if found > newest:
        raise QacapError(
            f"{file} has {kind} format {found}, and this qacap reads format {newest}. "
            "Upgrade qacap."
        )


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a kill leaves the old content or the new, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def import_named(target: str, folder: Path = Path()) -> tuple[Any, bytes]:
    """Run `FILE.py:NAME` or `MODULE:NAME`. Return the object, and the source that identifies it."""
    place, _, attribute = target.rpartition(":")
    if not place:
        raise SettingError(f"Write py:{target} as py:FILE.py:NAME or py:MODULE:NAME.")
    if place.endswith(".py"):
        file = (folder / Path(place).expanduser()).resolve(strict=True)
        module = ModuleType(f"_qacap_own_{file.stem}")
        sys.modules[module.__name__] = module
        module.__file__ = str(file)
        # As for a script, so that it can import the files beside it.
        if str(file.parent) not in sys.path:
            sys.path.append(str(file.parent))
        # Compiled afresh, since Python's cache misses a change within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    else:
        module = importlib.import_module(place)
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    return getattr(module, attribute), source + attribute.encode()


def _not_utf8(file: Path, error: UnicodeDecodeError) -> QacapError:
    line = error.object.count(b"\n", 0, error.start) + 1
    return QacapError(f"{file}, line {line}: this is not UTF-8 text. Save it as UTF-8.")


@lru_cache(maxsize=16)
def _log_once(warning: str, *version: object) -> None:
    log.warning("%s", warning)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a private temporary folder, after deleting those that killed processes left."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob(f"{_SCRATCH_PREFIX}*.lock"):
        # The system frees a lock when its process dies. One that is still held raises an OSError.
        with suppress(OSError):
            if lock.with_suffix("").exists():
                with _owning(lock.with_suffix("")):
                    pass
    with _owning(folder := parent / f"{_SCRATCH_PREFIX}{secrets.token_hex(8)}"):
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
