"""Captioners loaded from checkpoints, alone or side by side."""

import hashlib
import os
from collections.abc import Iterable, Sequence

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load as load_tensors

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError
from qacap.models.checkpoint import UNTUNED, WEIGHTS_FILE, Checkpoint, find_checkpoint
from qacap.models.families import find_family
from qacap.models.runtime import Runtime


class TrainedCaptioner(Captioner):
    def __init__(self, model: str | os.PathLike[str]) -> None:
        folder = find_checkpoint(model)
        checkpoint = Checkpoint.read(folder)
        self.name, self.fingerprint = os.fspath(model), checkpoint.fingerprint
        self.config = config = checkpoint.config
        self.network = find_family(config.family)(config.network, Runtime.best())
        self.network.weights.eval().requires_grad_(False)
        if model == UNTUNED:
            # A new adapter changes nothing and, shaped like the pair's, shares their batch.
            self.fingerprint = hashlib.sha256(config.network["revision"].encode()).hexdigest()
            return
        try:
            self.network.weights.load_state_dict(load_tensors(checkpoint.weights))
        except (SafetensorError, RuntimeError) as error:
            raise QacapError(
                f"{folder / WEIGHTS_FILE} is damaged, or does not match its config."
            ) from error

    def describe(self, photo: Image.Image) -> Caption:
        return self.network.decode(self.network.encode(photo)[None])[0][0]


def decoding_groups(captioners: Sequence[TrainedCaptioner]) -> list[list[TrainedCaptioner]]:
    """Sort captioners into groups that each share their features and one decoding pass."""
    groups: list[list[TrainedCaptioner]] = []
    for captioner in captioners:
        group = next((g for g in groups if g[0].network.decodes_with(captioner.network)), None)
        if group is None:
            groups.append(group := [])
        group.append(captioner)
    return groups


def describe_with_each(
    captioners: Sequence[Captioner], photos: Iterable[Image.Image]
) -> list[list[Caption]]:
    """For each photo, a caption from each captioner: in one batch if they share a base model.

    Photos are taken one at a time, and none is held.
    """
    networks = [each.network for each in captioners if isinstance(each, TrainedCaptioner)]
    if len(networks) < len(captioners) or not all(map(networks[0].decodes_with, networks[1:])):
        return [[captioner.describe(photo) for captioner in captioners] for photo in photos]
    first, *peers = networks
    features = list(map(first.encode, photos))
    by_network = first.decode(torch.stack(features), peers) if features else []
    return [list(captions) for captions in zip(*by_network, strict=True)]
