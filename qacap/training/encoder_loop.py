"""The loop that teaches a vision encoder to give a damaged twin its clean photo's features."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

from qacap.data.photo import CaptionedPhoto
from qacap.errors import SettingError
from qacap.training.losses import CONSISTENCY_LOSSES, feature_consistency
from qacap.training.stage import SavedProgress, Stage, descend, schedule
from qacap.training.twins import TwinExample, Twins

_TURN_WEIGHT = 0.1
# A photo's activations take about 1 GB, so a step adds up the gradients of parts of its batch.
_GPU_BYTES_FOR_A_PHOTO = 2 * 2**30
_MOST_WORKERS = 12


class TwinBatch(NamedTuple):
    targets: Tensor  # (photos, size, size, 3)
    twins: Tensor
    turns: Tensor  # (photos)
    captions: tuple[tuple[str, ...], ...]


class EncoderTrainer:
    """Runs the last of a recipe's `[[encoder]]` phases."""

    def __init__(self, stage: Stage) -> None:
        recipe, network, self._processes = stage.recipe, stage.network, stage.processes
        if network.adaptable_encoder is None:
            raise SettingError("An [[encoder]] phase needs a network with a vision_rank.")
        self._network, self._encoder = network, network.adaptable_encoder
        self._phase, self._seed = recipe.encoder[-1], (recipe.seed, len(recipe.encoder))
        network.weights.train().requires_grad_(False)
        weights = self._encoder.weights.requires_grad_(True)
        self._device = next(weights.parameters()).device
        self._optimizer = torch.optim.Adam(weights.parameters(), betas=(0.9, 0.98), fused=True)
        self.progress = SavedProgress(stage, weights, self._optimizer)

    def fit(self, folders: Sequence[Sequence[CaptionedPhoto]]) -> float | None:
        """Return the last step's loss, if a step was left to take."""
        encoder, on_gpu = self._encoder, self._device.type == "cuda"
        steps = range(self.progress.restore(), self._phase.steps)
        twins = Twins(
            folders, self._seed, encoder.tile_size, encoder.brightens, encoder.turns_upright
        )
        loader = DataLoader(
            twins,
            batch_sampler=[part for step in steps for part in self._parts(step)],
            collate_fn=_collate,
            num_workers=min(_MOST_WORKERS, os.cpu_count() or 0) if on_gpu else 0,
            worker_init_fn=_use_one_thread,
            pin_memory=on_gpu,
        )
        batches = iter(loader)
        return self.progress.take_steps(steps, lambda step: self._take_step(step, batches))

    def _parts(self, step: int) -> list[list[int]]:
        """The numbers of this process's examples, in parts that each fit in memory."""
        size = self._phase.batch_size
        own = list(self._processes.share(range(step * size, (step + 1) * size)))
        at_once = 1
        if self._device.type == "cuda":
            memory = torch.cuda.get_device_properties(self._device).total_memory
            at_once = max(1, memory // _GPU_BYTES_FOR_A_PHOTO)
        return [own[at : at + at_once] for at in range(0, len(own), at_once)]

    def _take_step(self, step: int, batches: Iterator[TwinBatch]) -> float:
        phase, total = self._phase, torch.zeros((), device=self._device)
        self._optimizer.zero_grad()
        for part in self._parts(step):
            loss = self._loss(next(batches)) * len(part) / phase.batch_size
            torch.autograd.backward(loss)
            total += loss.detach()
        rate, weights = phase.learning_rate * schedule(step, phase.steps), self._encoder.weights
        return descend(
            self._optimizer, weights, self._processes.total(total), rate, self._processes
        )

    def _loss(self, batch: TwinBatch) -> Tensor:
        turns = batch.turns.to(self._device)
        with torch.no_grad():
            clean = self._encoder.frozen(batch.targets)
        noisy = self._encoder.adapted(batch.twins)
        loss = feature_consistency(clean.patches, noisy.patches) / 2
        loss = loss + feature_consistency(clean.features, noisy.features) / 2
        if noisy.turn_logits is not None:
            loss = loss + _TURN_WEIGHT * cross_entropy(noisy.turn_logits, turns)
        return loss + self._language_loss(clean.features, noisy.features, batch.captions)

    def _language_loss(
        self, clean: Tensor, noisy: Tensor, captions: Sequence[Sequence[str]]
    ) -> Tensor | float:
        """The language model is frozen here. It only says which errors in the features matter."""
        phase, captioned = self._phase, [at for at, texts in enumerate(captions) if texts]
        if not captioned or (phase.consistency == "none" and not phase.caption_weight):
            return 0
        texts = [captions[at] for at in captioned]
        from_noisy = self._network.predict(noisy[captioned], texts)
        loss = phase.caption_weight * cross_entropy(from_noisy.logits, from_noisy.targets)
        if phase.consistency != "none":
            with torch.no_grad():
                from_clean = self._network.predict(clean[captioned], texts)
            consistency = CONSISTENCY_LOSSES[phase.consistency](from_clean, from_noisy)
            loss = loss + phase.consistency_weight * consistency
        return loss * len(captioned) / len(captions)


def _collate(examples: list[TwinExample]) -> TwinBatch:
    targets, twins, turns, captions = zip(*examples, strict=True)
    return TwinBatch(torch.stack(targets), torch.stack(twins), torch.tensor(turns), captions)


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
