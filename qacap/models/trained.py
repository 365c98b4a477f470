"""Captioners loaded from checkpoints, alone or side by side."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load as load_tensors
from torch import Tensor

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError
from qacap.models.checkpoint import UNTUNED, WEIGHTS_FILE, Checkpoint, find_checkpoint
from qacap.models.families.registry import find_family
from qacap.models.runtime.lanes import side_by_side
from qacap.models.runtime.precision import Runtime

# A photo, and each context in which to describe it. "" is none.
Job = tuple[Image.Image, Sequence[str]]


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
            identity = config.network["revision"] + (prompt or "")
            self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()
            return
        try:
            self.network.load_weights(load_tensors(checkpoint.weights))
        except (SafetensorError, RuntimeError) as error:
            raise QacapError(
                f"{folder / WEIGHTS_FILE} is damaged, or does not match its config."
            ) from error

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        return describe_with_each([self], [(photo, [context])])[0][0]


def decoding_groups(captioners: Sequence[TrainedCaptioner]) -> list[list[TrainedCaptioner]]:
    """Sort captioners into groups that each share their features and one decoding pass."""
    groups: list[list[TrainedCaptioner]] = []
    for captioner in captioners:
        group = next((g for g in groups if g[0].network.decodes_with(captioner.network)), None)
        if group is None:
            groups.append(group := [])
        group.append(captioner)
    return groups


def describe_with_each(captioners: Sequence[Captioner], jobs: Sequence[Job]) -> list[list[Caption]]:
    """For each context of each photo, a caption from each captioner.

    They are written in one batch if the captioners share a base model.
    """
    networks = [each.network for each in captioners if isinstance(each, TrainedCaptioner)]
    if len(networks) < len(captioners) or not all(
        map(networks[0].shares_decoder_with, networks[1:])
    ):
        return [
            [captioner.describe_in_context(photo, context) for captioner in captioners]
            for photo, contexts in jobs
            for context in contexts
        ]
    encoders = {network.encoder_id: network for network in networks}
    texts = [context for _, contexts in jobs for context in contexts]
    if not texts:
        return []
    passes = [(name, photo, len(contexts)) for photo, contexts in jobs for name in encoders]
    done = side_by_side(partial(encoders[name].encode, photo) for name, photo, _ in passes)
    features: dict[str, list[Tensor]] = {name: [] for name in encoders}
    for (name, _, rows), each in zip(passes, done, strict=True):
        features[name] += [each] * rows
    encoded = [(network, torch.stack(features[network.encoder_id])) for network in networks]
    by_network = networks[0].decode_each(encoded, texts)
    return [list(captions) for captions in zip(*by_network, strict=True)]
