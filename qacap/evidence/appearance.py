"""What a photo looks like, whatever its caption calls it: medicine, say, or a can of soup.

SigLIP sets the photo against short descriptions of everyday things. Their embeddings are made
once, by scripts/build/appearances.py, and not at every start.
"""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

DESCRIPTIONS_FILE = Path(__file__).with_name("appearances.safetensors")
_MEDICINE, _CHEMICAL = "medicine", "a cleaning chemical"
_SIGLIP_SCALE = 117  # the temperature that it was trained to
# Some description fits any photo best, so "none of these" has a vote too.
_FIT_OF_NONE = 0.04
_THING_FROM = 0.1
# A chemical needs no more than any thing does, since it is easily taken for a food or a drink.
_TOPIC_FROM = {_MEDICINE: 0.4, _CHEMICAL: _THING_FROM, "money": 0.4}


def appearance(embedding: NDArray[np.float32]) -> tuple[tuple[str, ...], dict[str, float]]:
    """The high-stakes topics that it looks like, and the other things with their shares of a vote.

    A share counts for a kind and for its closer name alike, as for "soda" and "Pepsi".
    """
    descriptions, names = _load_descriptions()
    votes = np.exp(_SIGLIP_SCALE * (descriptions @ embedding - _FIT_OF_NONE))
    shares: dict[str, float] = defaultdict(float)
    for share, own_names in zip((votes / (1 + votes.sum())).tolist(), names, strict=True):
        for name in own_names:
            shares[name] += share
    # A can of disinfectant looks most like cooking spray, and tablets like gum.
    may_do_harm = shares[_MEDICINE] + shares[_CHEMICAL] >= _THING_FROM
    topics = tuple(each for each, least in _TOPIC_FROM.items() if shares.pop(each) >= least)
    if may_do_harm:
        return topics, {}
    return topics, {name: round(share, 2) for name, share in shares.items() if share >= _THING_FROM}


@cache
def _load_descriptions() -> tuple[NDArray[np.float32], list[list[str]]]:
    with safe_open(DESCRIPTIONS_FILE, "np") as file:
        embeddings = file.get_tensor("embeddings").astype(np.float32)  # (descriptions, 768)
        return embeddings, json.loads(file.metadata()["names"])
