"""What a trainable family offers, so that every recipe and checkpoint works for every family."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image
from torch import Tensor, nn

from qacap.caption import Caption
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
    settings: Settings  # all that the family needs to build this network again
    weights: nn.Module  # the part that is trained and saved
    encoder_id: str  # changes whenever `encode` would give other features
    restorer: Restorer | None = None  # a part of `weights` that is fitted after the rest
    reads_context = False
    decode_batch_size = 4  # photos that are quickest decoded together

    @abstractmethod
    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None: ...

    @classmethod
    def settings_for(cls, settings: dict[str, Any], captions: Iterable[str]) -> dict[str, Any]:
        """Complete a recipe's settings with what the training captions decide."""
        return settings

    def prepare(self, features: Iterable[Tensor]) -> None:  # noqa: B027
        """Before the first step, look at as many clean training photos' features as needed."""

    @abstractmethod
    def encode(self, photo: Image.Image) -> Tensor:
        """The frozen features of one photo."""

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

        `decoding_groups` finds the networks that can be peers.
        """

    def decodes_with(self, other: "Network") -> bool:
        """Whether `other` can be a peer, sharing this network's features and decoding pass."""
        return False
