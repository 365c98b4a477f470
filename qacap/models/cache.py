"""What qacap keeps on disk about an operator's photo files, so that no work is done twice.

Everything is filed under the hash of a photo's file. A visitor's photo comes already opened, and
has no such hash, so nothing of it can be kept. Reading the cache never imports torch.
"""

import hashlib
import json
import logging
import os
import platform
import re
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from PIL import Image
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from qacap.caption import Caption, Word
from qacap.files import short_hash, write_atomically
from qacap.photos.noise import VIEWS_VERSION, Change
from qacap.photos.opening import file_hash, open_photo

_Value = TypeVar("_Value")
_CAPTIONS_FORMAT = 2
_RUNTIME_VARIABLES = (
    "QACAP_DEVICE",
    "QACAP_PRECISION",
    "CUDA_VISIBLE_DEVICES",
    "ONEDNN_MAX_CPU_ISA",
)

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """The folder for everything that qacap can compute again."""
    return Path(os.environ.get("QACAP_CACHE") or user_cache_path("qacap"))


class View:
    """A photo as models see it: as it was given, or under one noise. It is opened when needed."""

    def __init__(
        self, photo: Path | Image.Image, noise: Change | None = None, cached: bool = False
    ) -> None:
        self.photo, self.noise = photo, noise
        self.file_hash = file_hash(photo) if cached and isinstance(photo, Path) else None
        self._pixels: Image.Image | None = None
        # A view that is not cached on disk keeps these, so that a follow-up question is quick.
        self.features: dict[str, Any] = {}
        self.findings: dict[tuple[str, str], Any] = {}

    def open(self) -> Image.Image:
        """The pixels, which stay in memory until `close`."""
        if self._pixels is None:
            photo = open_photo(self.photo) if isinstance(self.photo, Path) else self.photo
            self._pixels = self.noise.apply(photo) if self.noise else photo
        return self._pixels

    def close(self) -> None:
        self._pixels, self.features, self.findings = None, {}, {}


@dataclass(frozen=True)
class Shelf(Generic[_Value]):
    """One kind of finding about views, with a JSON file for each.

    `depends_on` names all that decides the finding besides the view and the caller's `about`.
    """

    name: str
    format: TypeAdapter[_Value]
    depends_on: Callable[[], str]

    def holds(self, view: View, about: object = None) -> bool:
        file = self._file(view, about)
        return file.exists() if file else (self.name, ascii(about)) in view.findings

    def get(self, view: View, compute: Callable[[], _Value], about: object = None) -> _Value:
        """Read the finding, or compute it and keep it: on disk if the view is cached."""
        if (file := self._file(view, about)) is None:
            if (key := (self.name, ascii(about))) not in view.findings:
                view.findings[key] = compute()
            return cast(_Value, view.findings[key])
        with suppress(OSError, ValidationError):
            return self.format.validate_json(file.read_bytes())
        value = compute()
        keep(file, self.format.dump_json(value))
        return value

    def _file(self, view: View, about: object) -> Path | None:
        if view.file_hash is None:
            return None
        folder = short_hash(f"{self.depends_on()} {VIEWS_VERSION} {view.noise!r}")
        ending = "" if about is None else f"-{short_hash(ascii(about))}"
        return cache_folder() / self.name / folder / f"{view.file_hash}{ending}.json"


@dataclass(frozen=True)
class CachedCaption:
    """A caption as its model wrote it, without its attention."""

    caption: Caption
    # Shared by captions that are known to come from the same weights.
    series: str


class CaptionLog:
    """One model's captions under one noise, as JSON Lines. Several threads may use it at once.

    They are kept in the cache folder if `shared`, and also in `folder` if one is given.
    """

    def __init__(
        self, model: str, identity: str, noise: Change | None, shared: bool, folder: Path | None
    ) -> None:
        safe = re.compile(r"[^A-Za-z0-9_.-]")
        kind = safe.sub("-", noise.kind)[-40:] if noise else "clean"
        ending = f"{kind}-{short_hash(f'{identity} {noise} {VIEWS_VERSION} {_CAPTIONS_FORMAT}')}"
        name = f"{safe.sub('-', Path(model).name)[:80]}-{ending}.jsonl"
        folders = filter(None, [folder, cache_folder() / "captions" if shared else None])
        # The same model may have had another name.
        self._files = {each / name: _entries(each.glob(f"*-{ending}.jsonl")) for each in folders}
        self._own_folder, self._lock = folder, threading.Lock()

    def get(self, view: View, context: str) -> CachedCaption | None:
        key = view.file_hash, context
        entry = next((each[key] for each in self._files.values() if key in each), None)
        if entry is None:
            return None
        self._append(entry, to=[file for file, each in self._files.items() if key not in each])
        words = tuple(Word(*word) for word in entry["words"])
        read, notice = entry["context_read"], entry["notice"]
        caption = Caption(entry["text"], entry["confidence"], words, context=read, notice=notice)
        caption = replace(caption, unanswerable=entry.get("unanswerable"))
        return CachedCaption(caption, entry["series"])

    def add(self, view: View, context: str, caption: Caption, series: str) -> None:
        entry = {
            "format_version": _CAPTIONS_FORMAT,
            "image": getattr(view.photo, "name", ""),
            "file_hash": view.file_hash,
            "context": context,
            "text": caption.text,
            "confidence": caption.confidence,
            "words": [[word.text, word.confidence] for word in caption.words],
            "context_read": caption.context,
            "notice": caption.notice,
            "unanswerable": caption.unanswerable,
            "series": series,
        }
        self._append(entry, to=self._files)

    def _append(self, entry: dict[str, Any], to: Iterable[Path]) -> None:
        with self._lock:
            for file in to:
                self._files[file][entry["file_hash"], entry["context"]] = entry
                try:
                    if file.parent != self._own_folder:
                        _make_cache_folder()
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with file.open("a", encoding="utf-8") as lines:
                        start = "\n" if lines.tell() else ""
                        lines.write(start + json.dumps(entry, default=float))
                except OSError as error:
                    if file.parent == self._own_folder:
                        raise
                    _warn_once(error.strerror)


def keep(file: Path, content: bytes) -> None:
    """Write a file of the cache. One that cannot be written costs only time."""
    try:
        _make_cache_folder()
        write_atomically(file, content)
    except OSError as error:
        _warn_once(error.strerror)


def noted(about: str, find: Callable[[], str], afresh: bool = False) -> str:
    """A fact that takes torch or a model to find out, and so is kept for later runs."""
    file = cache_folder() / "notes" / short_hash(about)
    if not afresh:
        with suppress(OSError):
            return file.read_text("utf-8")
    keep(file, (fact := find()).encode())
    return fact


def runtime_name() -> str:
    """The device and kernels that models run on here."""
    settings = tuple(map(os.environ.get, _RUNTIME_VARIABLES))
    return _runtime_name(cache_folder(), settings, "torch" in sys.modules)


@cache
def code_hash(*parts: str) -> str:
    """A hash of these modules or packages of qacap, so that the cache hides no edit."""
    places = [Path(__file__).parents[1] / part for part in parts]
    files = (file for each in places for file in [each.with_suffix(".py"), *each.rglob("*.py")])
    return hashlib.sha256(b"".join(f.read_bytes() for f in sorted(files) if f.exists())).hexdigest()


@cache
def _runtime_name(folder: Path, settings: tuple[str | None, ...], has_torch: bool) -> str:
    machine = f"{platform.node()} {platform.machine()} {metadata.version('torch')} {settings}"

    def find() -> str:
        from qacap.models.runtime.precision import Runtime

        return str(Runtime.best())

    return noted(f"{machine} {code_hash('models/runtime')}", find, afresh=has_torch)


def _make_cache_folder() -> None:
    # It holds the print in the operator's photos, which the machine's other users must not read.
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)


def _entries(files: Iterable[Path]) -> dict[tuple[str | None, str], dict[str, Any]]:
    """The latest entry for each photo and context."""
    entries = {}
    for file in sorted(files, key=lambda file: file.stat().st_mtime_ns):
        for line in file.read_bytes().splitlines():
            # A line that a kill cut short is written again.
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                entries[entry["file_hash"], entry["context"]] = entry
    return entries


@cache
def _warn_once(reason: str) -> None:
    log.warning("Cannot write to the cache (%s), so work is repeated. Set QACAP_CACHE.", reason)
