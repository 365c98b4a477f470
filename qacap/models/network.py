"""What a trainable family offers, so that every recipe and checkpoint works for every family."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from PIL import Image
from safetensors.torch import save
from torch import Tensor, nn

from qacap.caption import Caption
from qacap.models.runtime.precision import Runtime
from qacap.settings import Settings

NO_TARGET = -1  # the padding among the tokens that are to be predicted
# A photo is turned only if it seems this likely to need it, and then this likely to be upright.
_SURE_OF_TURN = 0.7
_WORTH_TRYING = 0.1
_TURN_WIDTH = 64
# The keys of a `[network]` table that go with an adapted encoder.
ENCODER_SETTINGS = ("vision_rank", "brighten", "turn_upright")


class Restorer(nn.Module):
    """An addition to the paper, which moves noisy features towards clean ones.

    It corrects each cell from itself and the photo's mean, and starts as no change at all.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.centre, self.spread = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(1))
        self.up, self.down = nn.Linear(2 * width, hidden), nn.Linear(hidden, width, bias=False)
        nn.init.zeros_(self.down.weight)

    def standardise_by(self, features: Tensor) -> None:
        self.centre.copy_(features.float().mean(dim=(0, 1)))
        self.spread.fill_(features.float().std().item())

    def forward(self, features: Tensor) -> Tensor:
        features = features.to(self.centre)
        cells = (features - self.centre) / self.spread
        both = torch.cat([cells, cells.mean(dim=1, keepdim=True).expand_as(cells)], dim=-1)
        correction: Tensor = self.down(nn.functional.gelu(self.up(both)))
        return features + self.spread * correction


@dataclass(frozen=True)
class EncodedTiles:
    patches: Tensor  # (photos, patches, width): the vision transformer's output
    features: Tensor  # (photos, cells, width): what `Network.predict` takes
    # (photos, 4): how likely each photo is to have been turned 0 to 3 quarters anticlockwise.
    turn_logits: Tensor | None = None


class TurnClassifier(nn.Sequential):
    """Tells which way up a photo is, from the mean of its patches."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.LayerNorm(width), nn.Linear(width, _TURN_WIDTH), nn.GELU(), nn.Linear(_TURN_WIDTH, 4)
        )

    def with_logits(self, encoded: EncodedTiles) -> EncodedTiles:
        return replace(encoded, turn_logits=self(encoded.patches.mean(dim=1).float()))


class AdaptableEncoder(ABC):
    """A frozen vision encoder with an adapter. Tiles are (photos, size, size, 3) bytes."""

    weights: nn.Module  # the part of the network's weights that the phases train
    tile_size: int
    brightens = False  # whether dark photos are brightened before they are encoded
    turns_upright = False  # whether `adapted` gives `turn_logits`

    @abstractmethod
    def frozen(self, tiles: Tensor) -> EncodedTiles:
        """Encode without the adapter."""

    @abstractmethod
    def adapted(self, tiles: Tensor) -> EncodedTiles:
        """Encode with the adapter, to which gradients flow."""

    def encode_upright(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        """Features (photos, cells, width), and the quarter turns (photos) that were undone first.

        Only a photo that seems turned is encoded again.
        """
        first = self.adapted(tiles)
        features, undone = first.features.clone(), first.features.new_zeros(len(tiles))
        if first.turn_logits is None:
            return features, undone
        untried = dict(enumerate(map(turns_to_try, first.turn_logits)))
        while trying := {at: turns.pop(0) for at, turns in untried.items() if turns}:
            again = self.adapted(torch.stack([tiles[at].rot90(-n) for at, n in trying.items()]))
            assert again.turn_logits is not None
            for at, logits, cells in zip(trying, again.turn_logits, again.features, strict=True):
                if seems_upright(logits):
                    features[at], undone[at], untried[at] = cells, trying[at], []
        return features, undone


def additions_id(brighten: bool, turn_upright: bool) -> str:
    """The end of an encoder's id. Raise its number when the rule for turning changes."""
    return " brightened" * brighten + " upright-2" * turn_upright


def turns_to_try(turn_logits: Tensor) -> list[int]:
    """The likeliest first. A classifier knows a sideways photo, but seldom which side is down."""
    chances = turn_logits.softmax(-1).tolist()
    if sum(chances[1:]) <= _SURE_OF_TURN:
        return []
    likely = (turns for turns in (1, 2, 3) if chances[turns] > _WORTH_TRYING)
    return sorted(likely, key=chances.__getitem__, reverse=True)


def seems_upright(turn_logits: Tensor) -> bool:
    return bool(turn_logits.softmax(-1)[0] > _SURE_OF_TURN)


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
    def decode(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Caption]:
        """Caption a batch of photos."""

    def decode_each(
        self, encoded: Sequence[tuple["Network", Tensor]], contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        """Caption some photos with networks that share this decoder, each from its features."""
        return [network.decode(features, contexts) for network, features in encoded]

    def shares_decoder_with(self, other: "Network") -> bool:
        """Whether `decode_each` can take both networks."""
        return False
