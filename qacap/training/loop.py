"""The loop that trains on captions. A step depends only on the seed and its number."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from qacap.data.photo import CaptionedPhoto
from qacap.models.features import FeatureCache
from qacap.models.network import Prediction
from qacap.photos.noise import Noise
from qacap.training.losses import total_loss
from qacap.training.recipe import Recipe
from qacap.training.stage import SavedProgress, Stage, descend, schedule

# A model that reads context is also used with none.
_WITHOUT_CONTEXT = 0.15
_CONTEXT_WORDS_DROPPED = 0.25


def training_noises(recipe: Recipe) -> list[Noise]:
    """The noisy twins of each photo, one an epoch in turn. Seed 0 is kept for testing."""
    count = min(recipe.noisy_views, recipe.epochs) if recipe.augment else 0
    return [Noise(recipe.noise, seed=1 + view) for view in range(count)]


def with_caption_as_context(photo: CaptionedPhoto, rng: np.random.Generator) -> CaptionedPhoto:
    """One person's caption, with words dropped, becomes the context for the other people's."""
    if photo.context or len(photo.captions) < 2:
        return photo
    others = list(photo.captions)
    words = others.pop(rng.integers(len(others))).split()
    context = " ".join(word for word in words if rng.random() >= _CONTEXT_WORDS_DROPPED)
    return replace(photo, captions=tuple(others), context=context)


def count_steps(recipe: Recipe, photos: int) -> int:
    return recipe.epochs * math.ceil(photos / recipe.batch_size)


class Trainer:
    def __init__(self, stage: Stage) -> None:
        recipe, network = stage.recipe, stage.network
        self._recipe, self._network, self._processes = recipe, network, stage.processes
        self.features = FeatureCache(network)
        self._optimizer = torch.optim.Adam(
            network.weights.parameters(), recipe.learning_rate, fused=True
        )
        self.progress = SavedProgress(stage, network.weights, self._optimizer)
        self._first_step = self.progress.restore()

    def fit(self, photos: Sequence[CaptionedPhoto]) -> float | None:
        """Return the last step's loss, if a step was left to take."""
        first, steps = self._first_step, count_steps(self._recipe, len(photos))
        if not (first or self._recipe.start_from):
            self._network.prepare(self.features.get(photo.path) for photo in photos)
        self._network.weights.train()
        return self.progress.take_steps(
            range(first, steps), lambda step: self._take_step(photos, step, steps)
        )

    def _take_step(self, photos: Sequence[CaptionedPhoto], step: int, steps: int) -> float:
        recipe, processes, weights = self._recipe, self._processes, self._network.weights
        epoch, batch_number = divmod(step, steps // recipe.epochs)
        order = np.random.default_rng([recipe.seed, epoch]).permutation(len(photos))
        batch = [
            photos[at] for at in order[batch_number * recipe.batch_size :][: recipe.batch_size]
        ]
        # The CPU's generator reads only 32 bits of a seed, so the three are mixed into those.
        seeds = np.random.SeedSequence([recipe.seed, step, processes.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        if recipe.captions_as_context:
            rng = np.random.default_rng([recipe.seed, epoch, step])
            batch = [
                photo if rng.random() < _WITHOUT_CONTEXT else with_caption_as_context(photo, rng)
                for photo in batch
            ]

        self._optimizer.zero_grad()
        loss = processes.total(self._learn_from_own_share(batch, epoch))
        rate = learning_rate(recipe, step, steps)
        return descend(self._optimizer, weights, loss, rate, processes)

    def _learn_from_own_share(self, batch: Sequence[CaptionedPhoto], epoch: int) -> torch.Tensor:
        own, noises = self._processes.share(batch), training_noises(self._recipe)
        clean = self._predict(own, None) if own else None
        tokens = self._processes.total(torch.tensor(len(clean.targets) if clean else 0)).item()
        if clean is None:
            return torch.zeros(())
        noisy = self._predict(own, noises[epoch % len(noises)]) if noises else None
        shares = len(clean.targets) / tokens, len(own) / len(batch)
        loss = total_loss(self._recipe, clean, noisy, *shares)
        torch.autograd.backward(loss)
        return loss.detach()

    def _predict(self, batch: Sequence[CaptionedPhoto], noise: Noise | None) -> Prediction:
        features = torch.stack([self.features.get(photo.path, noise) for photo in batch])
        device = next(self._network.weights.parameters()).device
        captions, contexts = zip(*((each.captions, each.context) for each in batch), strict=True)
        return self._network.predict(features.to(device), captions, contexts)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    early = steps // recipe.epochs * (recipe.epochs - recipe.late_epochs)
    if step < early:
        return recipe.learning_rate * schedule(step, early)
    return recipe.late_learning_rate * schedule(step - early, steps - early)
