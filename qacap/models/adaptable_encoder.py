"""What a family offers so that a recipe's `[[encoder]]` phases can train its vision encoder."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True)
class EncodedTiles:
    patches: Tensor  # (photos, patches, width): the vision transformer's output
    features: Tensor  # (photos, cells, width): what `Network.predict` takes
    # (photos, 4): how likely each photo is to have been turned 0 to 3 quarters anticlockwise.
    turn_logits: Tensor | None = None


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
