"""How well a caption fits its photo, by SigLIP. It needs no references."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

# The mean embedding of a photo and of a sentence. Written by scripts/build/match_means.py.
MEANS_FILE = Path(__file__).with_name("match_means.safetensors")

_SENTENCE_END = re.compile(r"""(?<=[.!?])["'”’)*]*\s+(?=[^a-z])""")
# SigLIP reads 64 tokens, which hold about this many words.
_MOST_WORDS = 40
# A shorter piece, such as "Dr." or "1.", is no sentence, and joins the next one.
_FEWEST_WORDS = 3


def photo_match(caption: str, embedding: NDArray[np.float32]) -> float | None:
    """The mean fit of the caption's sentences to the photo, or None for an empty caption.

    Half of the mean embedding is taken from each side first, so that a bland sentence does not
    fit every photo. An unrelated sentence then scores about 0, and a person's caption about 18.
    """
    from qacap.models.encoders.siglip_text import embed_text  # which imports torch

    means = _means()
    photo = embedding - means["photo"] / 2
    fits = [
        float((embed_text(sentence).numpy() - means["sentence"] / 2) @ photo)
        for sentence in split_sentences(caption)
    ]
    return 100 * mean(fits) if fits else None


def split_sentences(caption: str) -> Iterator[str]:
    """Split a caption into sentences, and a very long sentence into equal parts."""
    sentences: list[list[str]] = []
    for piece in _SENTENCE_END.split(caption):
        if sentences and len(sentences[-1]) < _FEWEST_WORDS:
            sentences[-1] += piece.split()
        else:
            sentences.append(piece.split())
    for words in filter(None, sentences):
        parts = -(-len(words) // _MOST_WORDS)
        for part in range(parts):
            yield " ".join(words[part * len(words) // parts : (part + 1) * len(words) // parts])


@cache
def _means() -> dict[str, NDArray[np.float32]]:
    return load_file(MEANS_FILE)
