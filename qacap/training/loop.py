"""The training loop. A step depends only on the seed and its number, so it can be resumed."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from qacap.data.photo import CaptionedPhoto
from qacap.errors import QacapError
from qacap.models.network import Network, Prediction
from qacap.noise import Noise
from qacap.training.features import FeatureCache
from qacap.training.losses import total_loss
from qacap.training.progress import SavedProgress
from qacap.training.recipe import Recipe

SECONDS_BETWEEN_SAVES = 30
_WARM_UP_SHARE = 0.05

log = logging.getLogger(__name__)


def training_noises(recipe: Recipe) -> list[Noise]:
    """The noisy twins of each photo, one an epoch in turn. Seed 0 is kept for testing."""
    count = min(recipe.noisy_views, recipe.epochs) if recipe.augment else 0
    return [Noise("random", seed=recipe.seed + 1 + view) for view in range(count)]


def count_steps(recipe: Recipe, photos: int) -> int:
    return recipe.epochs * math.ceil(photos / recipe.batch_size)


class Trainer:
    def __init__(
        self, recipe: Recipe, network: Network, features: FeatureCache, output: Path, run_id: str
    ) -> None:
        self._recipe = recipe
        self._network = network
        self._features = features
        self._optimizer = torch.optim.Adam(network.weights.parameters(), recipe.learning_rate)
        self.progress = SavedProgress(output, run_id, network.weights, self._optimizer)
        self._first_step = self.progress.restore()

    def fit(self, photos: Sequence[CaptionedPhoto]) -> None:
        first, steps = self._first_step, count_steps(self._recipe, len(photos))
        if first:
            log.info("Resuming after step %d of %d.", first, steps)
        self._network.weights.train()
        saved_at = -math.inf
        with tqdm(range(first, steps), "Training", steps, initial=first, unit="step") as bar:
            for step in bar:
                bar.set_postfix(loss=f"{self._take_step(photos, step, steps):.3f}", refresh=False)
                if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                    self.progress.save(step + 1)
                    saved_at = time.monotonic()

    def _take_step(self, photos: Sequence[CaptionedPhoto], step: int, steps: int) -> float:
        recipe = self._recipe
        epoch, batch_number = divmod(step, steps // recipe.epochs)
        order = np.random.default_rng([recipe.seed, epoch]).permutation(len(photos))
        batch = [
            photos[at] for at in order[batch_number * recipe.batch_size :][: recipe.batch_size]
        ]
        torch.manual_seed(recipe.seed * 2**32 + step)

        noises = training_noises(recipe)
        clean = self._predict(batch, None)
        noisy = self._predict(batch, noises[epoch % len(noises)]) if noises else None
        loss = total_loss(recipe, clean, noisy)
        if not loss.isfinite():
            raise QacapError(f"The loss is not finite at step {step + 1}. Lower learning_rate.")

        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._network.weights.parameters(), 1)
        self._optimizer.param_groups[0]["lr"] = recipe.learning_rate * _schedule(step, steps)
        self._optimizer.step()
        return loss.item()

    def _predict(self, batch: Sequence[CaptionedPhoto], noise: Noise | None) -> Prediction:
        features = torch.stack([self._features.get(photo.path, noise) for photo in batch])
        device = next(self._network.weights.parameters()).device
        return self._network.predict(features.to(device), [photo.captions for photo in batch])


def _schedule(step: int, steps: int) -> float:
    """A short linear warm-up, then a cosine down to zero."""
    warm_up = min(1, (step + 1) / (_WARM_UP_SHARE * steps))
    return warm_up * (1 + math.cos(math.pi * step / steps)) / 2
