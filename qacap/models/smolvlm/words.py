"""From tokens to words, each with a confidence and an attention map."""

from collections.abc import Sequence
from math import prod
from statistics import geometric_mean

import numpy as np
from tokenizers import Tokenizer

from qacap.caption import Caption, Word
from qacap.models.smolvlm.generation import Token
from qacap.models.smolvlm.vision import GRID_SIDE


def to_caption(tokens: Sequence[Token], tokenizer: Tokenizer) -> Caption:
    words, confidences = [], []
    for text, spelling in split_words(tokens, tokenizer):
        confidences.append(prod(token.probability for token in spelling))
        attention = np.sum([token.attention for token in spelling], axis=(0, 1))
        grid = (attention / attention.sum()).reshape(GRID_SIDE, GRID_SIDE)
        words.append(Word(text, confidences[-1], grid))
    confidence = geometric_mean(confidences) if words else 0.0
    return Caption(" ".join(word.text for word in words), confidence, tuple(words))


def split_words(tokens: Sequence[Token], tokenizer: Tokenizer) -> list[tuple[str, list[Token]]]:
    """Each word with the tokens that spell it.

    Closing punctuation is in the text but not among the tokens: a full stop's probability is
    about ending the sentence, not about the word before it.
    """
    groups: list[list[Token]] = []
    for token in tokens:
        if not groups or tokenizer.decode([token.id])[:1].isspace():
            groups.append([])
        groups[-1].append(token)
    words = []
    for group in groups:
        text = " ".join(tokenizer.decode([token.id for token in group]).split())
        while len(group) > 1 and not tokenizer.decode([group[-1].id]).strip(".,;:!?\"')"):
            group.pop()
        if text:
            words.append((text, group))
    return words
