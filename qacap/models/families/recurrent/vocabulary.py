"""The whole words that a network can write."""

import re
from collections import Counter
from collections.abc import Iterable

# `STOP` also opens a caption.
STOP, UNKNOWN = 0, 1
_WORD = re.compile(r"\w+(?:['.-]\w+)*")


class Vocabulary:
    def __init__(self, words: str) -> None:
        self.words = ["<stop>", "<unknown>", *words.split()]
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def numbers(self, text: str) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in _split(text)]


def extended(words: str, captions: Iterable[str], min_count: int) -> str:
    """New words go last, so that a pretrained model's rows keep their meaning."""
    counts = Counter(word for caption in captions for word in _split(caption))
    common = {word for word, count in counts.items() if count >= min_count}
    return " ".join([*words.split(), *sorted(common.difference(words.split()))])


def _split(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
