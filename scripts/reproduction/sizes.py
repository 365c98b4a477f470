"""How large a reproduction is. `None` means every photo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

_RECIPES = Path(__file__).parents[1] / "recipes"


@dataclass(frozen=True)
class Size:
    name: str
    recipe: Path
    dev_photos: int
    test_photos: int | None
    curve_photos: int
    pair_photos: int | None
    severities: tuple[float, ...]
    lambdas: Mapping[str, tuple[float, ...]]
    recipe_changes: Mapping[str, int] = field(default_factory=dict)


# The three distances differ in scale: logits are far apart, and probabilities close.
_LAMBDAS = {"latent": (0.01, 0.1), "logit": (0.001, 0.01), "label": (1.0, 4.0)}

_NARROW = _RECIPES / "aoanet.toml"
_SHORT = {"max_photos": 1000, "epochs": 3, "batch_size": 16, "noisy_views": 1}
_SHORTEST = _SHORT | {"max_photos": 200}

STANDARD = Size("standard", _NARROW, 150, 300, 30, 500, (0.5, 1), _LAMBDAS, _SHORT)
QUICK = Size("quick", _NARROW, 50, 50, 10, 4, (0.5, 1), _LAMBDAS, _SHORTEST)
FULL = Size(
    name="full",
    recipe=_RECIPES / "paper.toml",
    dev_photos=1000,
    test_photos=None,
    curve_photos=1000,
    pair_photos=None,
    severities=(0, 0.25, 0.5, 0.75, 1),
    lambdas={
        "latent": (0.001, 0.01, 0.1),
        "logit": (0.0001, 0.001, 0.01),
        "label": (0.25, 1.0, 4.0),
    },
)
