"""Whether a photo looks like medicine, money or the like, whatever its caption calls it.

SigLIP sets the photo against short descriptions of each topic and of everyday things. Their
embeddings are made once, by scripts/build/appearances.py, and not at every start.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

DESCRIPTIONS_FILE = Path(__file__).with_name("appearances.safetensors")
EVERYDAY = "everyday"
_SIGLIP_SCALE = 117  # the temperature that it was trained to
# A topic must win most of the vote, and fit in its own right: some topic wins on any photo.
_LEAST_SHARE, _LEAST_FIT = 0.5, 0.04


def looks_like(embedding: NDArray[np.float32]) -> tuple[str, ...]:
    """The high-stakes topic that a photo looks like, if there is one."""
    fits = best_fits(embedding)
    votes = np.exp(_SIGLIP_SCALE * np.array(list(fits.values())))
    return tuple(
        topic
        for (topic, fit), share in zip(fits.items(), votes / votes.sum(), strict=True)
        if topic != EVERYDAY and share >= _LEAST_SHARE and fit >= _LEAST_FIT
    )


def best_fits(embedding: NDArray[np.float32]) -> dict[str, float]:
    return {topic: float(max(each @ embedding)) for topic, each in _load_descriptions().items()}


@cache
def _load_descriptions() -> dict[str, NDArray[np.float16]]:
    return load_file(DESCRIPTIONS_FILE)  # for each topic, (descriptions, 768)
