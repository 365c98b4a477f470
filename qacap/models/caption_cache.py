"""The captions that models have written, which every command shares so that none is paid twice."""

import json
import logging
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from qacap.caption import Caption, Captioner, Word
from qacap.files import short_hash
from qacap.models.external.api import ApiCaptioner
from qacap.models.external.python import PythonCaptioner
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.tensor_cache import cache_folder
from qacap.models.trained import TrainedCaptioner
from qacap.photos.noise import VIEWS_VERSION, Change

_FORMAT_VERSION = 1

log = logging.getLogger(__name__)

# The hash of a photo's file, and the text of its page.
_Key = tuple[str, str]


class CaptionCache:
    """One model's captions under one noise. Several threads may use it at once.

    They are kept in the shared cache if `shared`, and also in `folder` if one is given.
    """

    def __init__(
        self, captioner: Captioner, noise: Change | None, shared: bool, folder: Path | None = None
    ) -> None:
        self._reads_context, self._lock = captioner.reads_context, threading.Lock()
        is_recognisable = not isinstance(captioner, PythonCaptioner) or captioner.is_recognisable
        shared_folder = cache_folder() / "captions" if shared and is_recognisable else None
        self._logs = [
            _CaptionLog(each, captioner, noise, is_optional=each != folder)
            for each in dict.fromkeys([folder, shared_folder])
            if each
        ]
        self._entries = {key: e for each in self._logs[::-1] for key, e in each.entries.items()}
        self._photos = {file_hash for file_hash, _ in self._entries}

    def knows(self, file_hash: str) -> bool:
        """Whether this photo has been captioned, in any context."""
        return file_hash in self._photos

    def get(self, file_hash: str, context: str) -> Caption | None:
        """The caption of the file with this hash, if there is one."""
        key = self._key(file_hash, context)
        if (entry := self._entries.get(key)) is None:
            return None
        self._keep(key, entry)
        return _caption(entry)

    def add(self, photo: Path, file_hash: str, context: str, caption: Caption) -> None:
        """Keep a caption as its model wrote it, without its attention."""
        _, given = key = self._key(file_hash, context)
        entry = {
            "format_version": _FORMAT_VERSION,
            "image": photo.name,
            "file_hash": file_hash,
            "text": caption.text,
            "confidence": caption.confidence,
            "words": [[word.text, word.confidence] for word in caption.words],
            **({"context": given, "context_read": caption.context} if given else {}),
            **({"notice": caption.notice} if caption.notice else {}),
        }
        self._keep(key, entry)

    def _key(self, file_hash: str, context: str) -> _Key:
        return file_hash, context if self._reads_context else ""

    def _keep(self, key: _Key, entry: dict[str, Any]) -> None:
        with self._lock:
            self._entries[key] = entry
            self._photos.add(key[0])
            for each in self._logs:
                if key not in each.entries:
                    each.append(key, entry)


class _CaptionLog:
    """A file of JSON Lines, with one caption a line."""

    def __init__(
        self, folder: Path, captioner: Captioner, noise: Change | None, is_optional: bool
    ) -> None:
        ending = f"{noise.kind if noise else 'clean'}-{_identity(captioner, noise)}.jsonl"
        model = re.sub(r"[^A-Za-z0-9_.-]", "-", Path(captioner.name).name)[:80]
        self._file, self._is_optional = folder / f"{model}-{ending}", is_optional
        self.entries: dict[_Key, dict[str, Any]] = {}
        # The same model may have had another name.
        for line in _lines(sorted(folder.glob(f"*-{ending}"))):
            # A line that a kill cut short is written again.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                entry = json.loads(line)
                if entry.keys() >= {"text", "confidence", "words"}:
                    self.entries[entry["file_hash"], entry.get("context", "")] = entry

    def append(self, key: _Key, entry: dict[str, Any]) -> None:
        self.entries[key] = entry
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as lines:
                lines.write(("\n" if lines.tell() else "") + json.dumps(entry, default=float))
        except OSError as error:
            if not self._is_optional:
                raise
            _warn_once(error.strerror)


def _identity(captioner: Captioner, noise: Change | None) -> str:
    """A hash of all that decides a caption besides its photo and context."""
    network = captioner.network if isinstance(captioner, TrainedCaptioner) else None
    settings = f"{network.settings} {network.encoder_id}" if network else ""
    runtime = "remote" if isinstance(captioner, ApiCaptioner) else Runtime.best()
    return short_hash(f"{captioner.fingerprint} {settings} {runtime} {noise} {VIEWS_VERSION}")


def _lines(files: Sequence[Path]) -> list[bytes]:
    return [line for file in files for line in file.read_bytes().splitlines()]


def _caption(entry: dict[str, Any]) -> Caption:
    return Caption(
        entry["text"],
        entry["confidence"],
        tuple(Word(*word) for word in entry["words"]),
        context=entry.get("context_read", ""),
        notice=entry.get("notice"),
    )


@cache
def _warn_once(reason: str) -> None:
    log.warning("Cannot keep captions in the cache (%s). Set QACAP_CACHE.", reason)
