"""The models that the pages offer."""

from collections.abc import Sequence
from dataclasses import dataclass

from qacap.models.checkpoint import CONTEXT_MODEL, DEFAULT_PAIR
from qacap.models.loading import endpoint_hosts
from qacap.models.naming import parse_model


@dataclass(frozen=True)
class Pair:
    """Two models, or one that is set against itself without the context."""

    models: tuple[str, ...]
    label: str
    about: str


# The pair for which the gallery's cases were chosen.
GALLERY_PAIR = "smolvlm"
# The first is the default.
PAIRS = {
    GALLERY_PAIR: Pair(
        DEFAULT_PAIR,
        "SmolVLM (reads labels)",
        "A broadly pretrained model, tuned on blind people’s own photos.",
    ),
    "aoanet": Pair(
        ("aoanet", "aoanet-dualnet"),
        "AoANet (the paper's network)",
        "Trained only on Flickr8k photos, mostly of people and dogs outdoors. It knows few "
        "household objects and cannot read, so expect it to be wrong about them.",
    ),
}
CONTEXT_PAIRS = {
    CONTEXT_MODEL: Pair(
        (CONTEXT_MODEL,),
        "SmolVLM (takes names from the page)",
        "A broadly pretrained model, tuned on Wikipedia’s alt text.",
    ),
    "context-gru": Pair(
        ("context-gru",),
        "GRU (the paper's network)",
        "Trained on Flickr8k and a few hundred Wikipedia pictures. It cannot write a name that it "
        "has not learnt, and is mostly wrong.",
    ),
}


def with_own_pair(models: Sequence[str]) -> dict[str, Pair]:
    about = " and ".join(parse_model(model).name for model in models) + "."
    if hosts := endpoint_hosts(models):
        about += f" Your photo is sent on to {' and '.join(hosts)} to be captioned."
    own = Pair(tuple(models), "This server’s own", about)
    return {"own": own} | PAIRS if models else PAIRS
