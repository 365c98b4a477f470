"""Captioners loaded from checkpoints, alone or side by side."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load as load_tensors
from torch import Tensor

from qacap.caption import Caption, Captioner
from qacap.context import with_print
from qacap.errors import QacapError
from qacap.models.cache import View
from qacap.models.checkpoint import UNTUNED, WEIGHTS_FILE, Checkpoint, find_checkpoint
from qacap.models.families.registry import find_family
from qacap.models.features import FeatureCache
from qacap.models.runtime.lanes import side_by_side
from qacap.models.runtime.precision import Runtime

# A photo, and each context in which to describe it. "" is none.
Job = tuple[Image.Image | View, Sequence[str]]
_Item = TypeVar("_Item")


class TrainedCaptioner(Captioner):
    """A checkpoint's own captions and probabilities, with no calibration or verdict."""

    def __init__(self, model: str | os.PathLike[str], prompt: str | None = None) -> None:
        folder = find_checkpoint(model)
        checkpoint = Checkpoint.read(folder)
        self.name, self.fingerprint = os.fspath(model), checkpoint.fingerprint
        self.config = config = checkpoint.config
        settings = config.network | ({"instruction": prompt} if prompt else {})
        self.network = find_family(config.family)(settings, Runtime.best())
        self.reads_context = self.network.reads_context
        self.network.weights.eval().requires_grad_(False)
        if model == UNTUNED:
            # A new adapter changes nothing and, shaped like the pair's, shares their batch.
            self.fingerprint = checkpoint.untuned_fingerprint(prompt)
            return
        try:
            self.network.load_weights(load_tensors(checkpoint.weights))
        except (SafetensorError, RuntimeError) as error:
            raise QacapError(
                f"{folder / WEIGHTS_FILE} is damaged, or does not match its config."
            ) from error

    @property
    def features(self) -> FeatureCache:
        return FeatureCache(self.network)

    def answer(self, photo: Image.Image, question: str) -> Caption:
        if not self.network.takes_questions:
            return super().answer(photo, question)
        return self.describe_in_context(photo, with_print(question, ""))

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        return describe_with_each([self], [(photo, [context])])[0][0]


def describe_with_each(
    captioners: Sequence[TrainedCaptioner], jobs: Sequence[Job]
) -> list[list[Caption]]:
    """For each context of each photo, a caption from each captioner.

    Captioners share a photo's features if they have one encoder, and a batch if one base model.
    """
    views = [each if isinstance(each, View) else View(each) for each, _ in jobs]
    rows = [(view, text) for view, (_, texts) in zip(views, jobs, strict=True) for text in texts]
    features = _encode(captioners, list(dict.fromkeys(views)))
    written: dict[TrainedCaptioner, list[Caption]] = {each: [] for each in captioners}
    for group in _decoding_groups(captioners):
        networks = [each.network for each in group]
        for batch in _batches(rows, networks[0].decode_batch_size):
            encoded = [
                (each, torch.stack([features[each.encoder_id, view] for view, _ in batch]))
                for each in networks
            ]
            decoded = networks[0].decode_each(encoded, [text for _, text in batch])
            for captioner, captions in zip(group, decoded, strict=True):
                written[captioner] += captions
    return [[written[each][at] for each in captioners] for at in range(len(rows))]


def _encode(
    captioners: Sequence[TrainedCaptioner], views: Sequence[View]
) -> dict[tuple[str, View], Tensor]:
    passes = [
        (encoder, each.features, batch)
        for encoder, each in {each.network.encoder_id: each for each in captioners}.items()
        for batch in _batches(views, each.network.encode_batch_size)
    ]
    done = side_by_side(partial(features.of_views, batch) for _, features, batch in passes)
    return {
        (encoder, view): features
        for (encoder, _, batch), encoded in zip(passes, done, strict=True)
        for view, features in zip(batch, encoded, strict=True)
    }


def _decoding_groups(captioners: Sequence[TrainedCaptioner]) -> list[list[TrainedCaptioner]]:
    groups: list[list[TrainedCaptioner]] = []
    for each in dict.fromkeys(captioners):
        group = next((g for g in groups if g[0].network.shares_decoder_with(each.network)), None)
        if group is None:
            groups.append(group := [])
        group.append(each)
    return groups


def _batches(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    return [items[at : at + size] for at in range(0, len(items), size)]
