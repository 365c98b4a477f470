"""The pairs of models that the compare page offers."""

from dataclasses import dataclass

from qacap.models.checkpoint import DEFAULT_PAIR


@dataclass(frozen=True)
class Pair:
    models: tuple[str, str]
    label: str
    about: str


DEFAULT = "smolvlm"
PAIRS = {
    DEFAULT: Pair(
        DEFAULT_PAIR,
        "SmolVLM (reads labels)",
        "A broadly pretrained model, tuned on everyday COCO photos.",
    ),
    "aoanet": Pair(
        ("aoanet", "aoanet-dualnet"),
        "AoANet (the paper's network)",
        "Trained only on Flickr8k photos, mostly of people and dogs outdoors. It knows few "
        "household objects and cannot read, so expect it to be wrong about them.",
    ),
}
PAIR_OF_MODEL = {model: name for name, pair in PAIRS.items() for model in pair.models}
