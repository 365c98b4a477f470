"""Fitting a `Restorer` on pairs of cached features. It needs no captions and no decoder."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm, trange

from qacap.models.features import FeatureCache
from qacap.models.network import Restorer
from qacap.photos.noise import Noise
from qacap.photos.opening import open_photo
from qacap.training.recipe import Recipe

# These lose detail but leave each cell where it can be found. A crop or tilt moves it.
_RESTORABLE = ("motion-blur", "defocus-blur", "cutout", "flip")
_BATCH_SIZE, _EPOCHS, _LEARNING_RATE, _WEIGHT_DECAY = 8, 6, 1.5e-3, 0.1
_PHOTOS_FOR_STATISTICS = 256

_Example = tuple[Path, Noise | None, str]


def fit_restorer(
    recipe: Recipe, restorer: Restorer, features: FeatureCache, photos: Sequence[Path]
) -> None:
    """Least squares towards the clean view. Clean photos are examples too, to stay as they are."""
    examples = _examples(recipe, features, photos)
    restorer.standardise_by(torch.stack([features.get(p) for p in photos[:_PHOTOS_FOR_STATISTICS]]))
    optimizer = torch.optim.AdamW(restorer.parameters(), weight_decay=_WEIGHT_DECAY)
    steps = math.ceil(_EPOCHS * len(examples) / _BATCH_SIZE)
    generator = np.random.default_rng(recipe.seed)
    for step in trange(steps, desc="Restorer"):
        batch = [examples[at] for at in generator.integers(len(examples), size=_BATCH_SIZE)]
        restored = restorer(torch.stack([features.get(path, noise) for path, noise, _ in batch]))
        wanted = torch.stack([_aligned(features.get(path), kind) for path, _, kind in batch])
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.mse_loss(restored, wanted.to(restored)))
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        optimizer.step()


def _examples(recipe: Recipe, features: FeatureCache, photos: Sequence[Path]) -> list[_Example]:
    examples: list[_Example] = [(path, None, "none") for path in photos[::2]]
    noises = [Noise("random", seed=1 + view) for view in range(recipe.restorer_views)]
    for path in tqdm(photos, "Restorer's features", unit="photo", delay=1):
        photo = open_photo(path)
        for noise in noises:
            if (kind := noise.draw(photo).kind) in _RESTORABLE:
                features.get(path, noise)
                examples.append((path, noise, kind))
    return examples


def _aligned(clean: Tensor, kind: str) -> Tensor:
    """The clean cells, in the places where the noise has put them."""
    if kind != "flip":
        return clean
    return clean.view(math.isqrt(len(clean)), -1).flip(0).view_as(clean)
