"""From a language model's tokens to words, each with a confidence and an attention map."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isqrt, prod
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray

from qacap.caption import Caption, Word

Decode = Callable[[list[int]], str]
_PUNCTUATION = ",;:.!?…"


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


def without_loops(caption: Caption) -> Caption:
    """Keep one copy of each phrase that comes twice running, as in "Soy Sauce, Soy Sauce"."""
    kept: list[Word] = []
    loop_end, looped = 0, ""
    for word in caption.words:
        kept.append(word)
        spelt = list(map(_spelling, kept))
        for size in range(1, len(kept) // 2 + 1):
            phrase = spelt[-size:]
            # A number may really come twice, as on a lottery ticket.
            if phrase == spelt[-2 * size : -size] and any(map(str.isalpha, "".join(phrase))):
                # The later copy's punctuation is the one that fits what follows.
                first = kept[-size - 1]
                ending = word.text.removeprefix(word.text.rstrip(_PUNCTUATION))
                kept[-size - 1 :] = [replace(first, text=first.text.rstrip(_PUNCTUATION) + ending)]
                loop_end, looped = len(kept), " ".join(phrase)
                break
    if not looped:
        return caption
    # A loop that ran until the length limit ends in a part of its phrase.
    if looped.startswith(" ".join(map(_spelling, kept[loop_end:]))):
        last = kept[loop_end - 1]
        kept[loop_end - 1 :] = [replace(last, text=last.text.rstrip(_PUNCTUATION) + ".")]
    return replace(caption, text=" ".join(word.text for word in kept), words=tuple(kept))


def as_sentence(text: str) -> str:
    """Even out spacing, capital and full stop, or the model learns to doubt all three."""
    text = re.sub(r" (?=[.,;:!?]|'s\b)", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def _spelling(word: Word) -> str:
    return re.sub(r"\W", "", word.text.casefold())


def _grid(spelling: Sequence[Token]) -> NDArray[np.float32] | None:
    maps = [token.attention for token in spelling if token.attention is not None]
    if not maps:
        return None
    cells = np.sum(maps, axis=(0, 1))
    return np.asarray(cells / cells.sum()).reshape(isqrt(len(cells)), -1)
