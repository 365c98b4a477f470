"""What the pages call noises, models and verdicts."""

from qacap.compare import WITHOUT_CONTEXT
from qacap.photos.noise import KINDS
from qacap.photos.noises.registry import CAMERA, PAPER
from qacap.ui.captioning.pairs import CONTEXT_PAIRS

# A kind that is not listed is called by its own name.
_PLAINER_NOISE_NAMES = {
    "camera": "Any camera damage",
    "shake": "Camera shake",
    "quarter-turn": "Turned round",
    "finger": "Finger on the lens",
    "random": "Any of the paper’s noises",
    "bright": "Too bright",
    "dark": "Too dark",
    "crop": "Badly framed",
    "cutout": "Partly covered",
    "rotate": "Tilted",
    "flip": "Upside down",
    "jpeg": "JPEG damage",
}
NOISE_LABELS = {
    kind: _PLAINER_NOISE_NAMES.get(kind, kind.replace("-", " ").capitalize()) for kind in KINDS
}
NOISE_GROUPS = {
    "As a camera makes it": [*CAMERA, "camera"],
    "As in the paper": [*PAPER, "random"],
    "Never trained on": [k for k in KINDS if k not in {*CAMERA, *PAPER, "camera", "random"}],
}
VERDICT_LABELS = {"show": "Shown", "hedge": "Hedged", "withhold": "Withheld"}
_MODEL_LABELS = {
    "baseline": "Baseline",
    "dualnet": "DualNet",
    "aoanet": "AoANet",
    "aoanet-dualnet": "AoANet DualNet",
}


def model_label(model: str) -> str:
    """A model's name as a visitor reads it."""
    if model.removesuffix(WITHOUT_CONTEXT) in CONTEXT_PAIRS:
        return "Without the context" if model.endswith(WITHOUT_CONTEXT) else "With the context"
    return _MODEL_LABELS.get(model, model)


def percent(share: float | None) -> str:
    """A confidence or other share, in whole percent."""
    return "not given" if share is None else f"{share:.0%}"
