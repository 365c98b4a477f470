"""What a family offers so that a recipe's `[[encoder]]` phases can train its vision encoder."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

# A photo is turned only if it seems this likely to need it, and then this likely to be upright.
_SURE_OF_TURN = 0.7
_WORTH_TRYING = 0.1
_TURN_WIDTH = 64
# The keys of a `[network]` table that go with an adapted encoder.
ENCODER_SETTINGS = ("vision_rank", "brighten", "turn_upright")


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
