"""The captions that a model has written, kept so that a long evaluation can resume."""

import json
from contextlib import suppress
from pathlib import Path

from qacap.caption import Caption, Word

_FORMAT_VERSION = 1


class CaptionLog:
    """JSON Lines, one caption a line, for one model and noise. With no file, only in memory."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.captions: dict[str, Caption] = {}
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            # A line that a kill cut short is written again.
            with suppress(ValueError):
                entry = json.loads(line)
                words = tuple(Word(*word) for word in entry["words"])
                self.captions[entry["file_hash"]] = Caption(
                    entry["text"], entry["confidence"], words
                )

    def add(self, photo: Path, file_hash: str, caption: Caption) -> None:
        words = tuple(Word(word.text, word.confidence) for word in caption.words)
        self.captions[file_hash] = Caption(caption.text, caption.confidence, words)
        if self._file is None:
            return
        entry = {
            "format_version": _FORMAT_VERSION,
            "image": photo.name,
            "file_hash": file_hash,
            "text": caption.text,
            "confidence": caption.confidence,
            "words": [[word.text, word.confidence] for word in words],
        }
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8") as lines:
            lines.write(("\n" if lines.tell() else "") + json.dumps(entry))
