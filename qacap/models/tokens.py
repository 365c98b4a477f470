"""From a language model's tokens to words, each with a confidence and an attention map."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isqrt, prod
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray

from qacap.caption import Caption, Word

Decode = Callable[[list[int]], str]


@dataclass(frozen=True)
class Token:
    id: int
    probability: float
    attention: NDArray[np.float32] | None = None  # heads, cells of a square
    on_context: tuple[float, ...] = ()  # the share for each of its words


def to_caption(tokens: Sequence[Token], decode: Decode) -> Caption:
    spelt = split_words(tokens, decode)
    chances = [prod(token.probability for token in spelling) for _, spelling in spelt]
    words = tuple(
        Word(text, chance, _grid(spelling), context_attention=spelling[0].on_context)
        for (text, spelling), chance in zip(spelt, chances, strict=True)
    )
    confidence = geometric_mean(chances) if words else 0.0
    return Caption(" ".join(word.text for word in words), confidence, words)


def split_words(tokens: Sequence[Token], decode: Decode) -> list[tuple[str, list[Token]]]:
    """Each word with the tokens that spell it.

    Closing punctuation is in the text but not among the tokens: a full stop's probability is
    about ending the sentence, not about the word before it.
    """
    ids = [token.id for token in tokens]
    # Tokenizers mark a word's start in different ways, but all show it in the text so far. The
    # added letter makes a token that ends in a space part of the next word.
    reached = [len(f"{decode(ids[: at + 1])}x".split()) - 1 for at in range(len(ids))]
    words = []
    for number, text in enumerate(decode(ids).split()):
        first = bisect_left(reached, number)
        group = list(tokens[first : max(first + 1, bisect_right(reached, number))])
        while len(group) > 1 and not decode([group[-1].id]).strip(".,;:!?\"')"):
            group.pop()
        words.append((text, group))
    return words


def as_sentence(text: str) -> str:
    """Even out spacing, capital and full stop, or the model learns to doubt all three."""
    text = re.sub(r" (?=[.,;:!?]|'s\b)", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def _grid(spelling: Sequence[Token]) -> NDArray[np.float32] | None:
    maps = [token.attention for token in spelling if token.attention is not None]
    if not maps:
        return None
    cells = np.sum(maps, axis=(0, 1))
    return np.asarray(cells / cells.sum()).reshape(isqrt(len(cells)), -1)
