"""What a trainable family offers, so that every recipe and checkpoint works for every family."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from safetensors.torch import save
from torch import Tensor, nn

from qacap.caption import Caption
from qacap.models.adaptable_encoder import AdaptableEncoder
from qacap.models.restorer import Restorer
from qacap.models.runtime.precision import Runtime
from qacap.settings import Settings


@dataclass(frozen=True)
class Prediction:
    """A teacher-forced pass. Tokens of all captions are in one run, with no padding."""

    latent: Tensor  # photos, cells, width
    logits: Tensor  # tokens, vocabulary
    targets: Tensor  # tokens


class Network(ABC):
    """A captioner's network, which encodes photos, predicts given captions and writes its own."""

    settings: Settings  # all that the family needs to build this network again
    weights: nn.Module  # the part that is trained and saved
    encoder_id: str  # changes whenever `encode` would give other features
    restorer: Restorer | None = None  # a part of `weights` that is fitted after the rest
    adaptable_encoder: AdaptableEncoder | None = None  # what `[[encoder]]` phases train
    reads_context = False
    takes_questions = False  # in place of a context, as `with_print` writes them
    encode_batch_size = 1  # photos that are quickest encoded together
    decode_batch_size = 4  # photos that are quickest decoded together

    @abstractmethod
    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None: ...

    @classmethod
    def settings_for(cls, settings: dict[str, Any], captions: Iterable[str]) -> dict[str, Any]:
        """Complete a recipe's settings with what the training captions decide."""
        return settings

    def prepare(self, features: Iterable[Tensor]) -> None:  # noqa: B027
        """Before the first step, look at as many clean training photos' features as needed."""

    def load_weights(self, tensors: Mapping[str, Tensor]) -> None:
        """Take trained weights, once. Features then depend on those of the encoder's adapter."""
        self.weights.load_state_dict(tensors)
        if self.adaptable_encoder:
            stored = save(self.adaptable_encoder.weights.state_dict())
            self.encoder_id += f" adapted by {hashlib.sha256(stored).hexdigest()}"

    @abstractmethod
    def encode(self, photo: Image.Image) -> Tensor:
        """The features of one photo, which training on captions does not change."""

    def encode_batch(self, photos: Sequence[Image.Image]) -> Tensor:
        """The features of several photos, stacked."""
        return torch.stack([self.encode(photo) for photo in photos])

    @abstractmethod
    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """Predict each next token of each photo's captions. `contexts` has one a photo, or none."""

    @abstractmethod
    def decode(
        self, features: Tensor, peers: Sequence["Network"] = (), contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        """Caption a batch of photos: one list for this network, then one for each peer.

        `decodes_with` says which networks can be peers.
        """

    def decode_each(
        self, encoded: Sequence[tuple["Network", Tensor]], contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        """Caption some photos with networks that share this decoder, each from its features."""
        return [network.decode(features, (), contexts)[0] for network, features in encoded]

    def shares_decoder_with(self, other: "Network") -> bool:
        """Whether `decode_each` can take both networks."""
        return self.decodes_with(other)

    def decodes_with(self, other: "Network") -> bool:
        """Whether `other` can be a peer, sharing this network's features and decoding pass."""
        return False
