"""The captions that a model has written, kept so that a long evaluation can resume."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from qacap.caption import Caption, Word

_FORMAT_VERSION = 1


class CaptionLog:
    """JSON Lines, one caption a line, for one model and noise. With no file, only in memory."""

    def __init__(self, file: Path | None, hashes: Mapping[Path, str], reads_context: bool) -> None:
        self._file, self._hashes, self._reads_context = file, hashes, reads_context
        self._captions: dict[tuple[str, str], Caption] = {}
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            # A line that a kill cut short is written again.
            with suppress(ValueError):
                self._remember(json.loads(line))

    def __getitem__(self, job: tuple[Path, str]) -> Caption:
        return self._captions[self._key(*job)]

    def get(self, photo: Path, context: str) -> Caption | None:
        return self._captions.get(self._key(photo, context))

    def add(self, photo: Path, context: str, caption: Caption) -> None:
        file_hash, given = self._key(photo, context)
        entry = {
            "format_version": _FORMAT_VERSION,
            "image": photo.name,
            "file_hash": file_hash,
            "text": caption.text,
            "confidence": caption.confidence,
            "words": [[word.text, word.confidence] for word in caption.words],
            **({"context": given, "context_read": caption.context} if given else {}),
        }
        self._remember(entry)
        if self._file is None:
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8") as lines:
            lines.write(("\n" if lines.tell() else "") + json.dumps(entry, default=float))

    def _key(self, photo: Path, context: str) -> tuple[str, str]:
        return self._hashes[photo], context if self._reads_context else ""

    def _remember(self, entry: dict[str, Any]) -> None:
        words = tuple(Word(*word) for word in entry["words"])
        self._captions[entry["file_hash"], entry.get("context", "")] = Caption(
            entry["text"], entry["confidence"], words, context=entry.get("context_read", "")
        )
