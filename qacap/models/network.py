"""What a trainable family offers, so that every recipe and checkpoint works for every family."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image
from torch import Tensor, nn

from qacap.caption import Caption
from qacap.settings import Settings


@dataclass(frozen=True)
class Prediction:
    """A teacher-forced pass. Tokens of all captions are in one run, with no padding."""

    latent: Tensor  # photos, cells, width
    logits: Tensor  # tokens, vocabulary
    targets: Tensor  # tokens


class Network(ABC):
    settings: Settings  # all that the family needs to build this network again
    weights: nn.Module  # the part that is trained and saved
    encoder_id: str  # changes whenever `encode` would give other features

    @abstractmethod
    def encode(self, photo: Image.Image) -> Tensor:
        """The frozen features of one photo."""

    @abstractmethod
    def predict(self, features: Tensor, captions: Sequence[Sequence[str]]) -> Prediction:
        """Predict each next token of each photo's captions."""

    @abstractmethod
    def decode(self, features: Tensor, peers: Sequence["Network"] = ()) -> list[list[Caption]]:
        """Caption a batch of photos: one list for this network, then one for each peer."""

    def decodes_with(self, other: "Network") -> bool:
        """Whether `other` can be a peer, sharing this network's features and decoding pass."""
        return False
