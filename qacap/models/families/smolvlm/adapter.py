"""LoRA on the language model and the vision encoder, kept apart from the frozen weights.

peft switches adapters by changing the shared model. Here an adapter is an argument, so that
several run in one batch and no thread can be given another's. Weights keep peft's names.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from qacap.models.encoders.siglip import LAYERS, WIDTH
from qacap.models.encoders.vision_adapter import LowRankUpdate, VisionAdapter
from qacap.models.families.smolvlm.backbone import Backbone, VisionEncoder
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.network import AdaptableEncoder, EncodedTiles, Restorer, TurnClassifier

QKV = ("q_proj", "k_proj", "v_proj")
OUTPUT = ("o_proj",)


class Adapter(nn.ModuleDict):
    """Starts as no change at all, which is the untuned base model."""

    def __init__(self, backbone: Backbone, settings: SmolVlmSettings) -> None:
        super().__init__()
        self.first_layer = settings.first_layer
        self.scale, self.strength = settings.alpha / settings.rank, settings.strength
        wide, narrow = backbone.heads * backbone.head_size, backbone.key_heads * backbone.head_size
        sizes = dict(zip(QKV + OUTPUT, (wide, narrow, narrow, wide), strict=True))
        for layer in range(settings.first_layer, backbone.depth):
            self[str(layer)] = nn.ModuleDict(
                {name: LowRankUpdate(wide, settings.rank, size) for name, size in sizes.items()}
            )
        if settings.restorer_width:
            self["restorer"] = Restorer(wide, settings.restorer_width)

    def matrices(self, layer: int, projections: Sequence[str]) -> tuple[Tensor, Tensor]:
        """A and B for projections that read the same input, joined as the frozen ones are."""
        down, up = (
            [self.get_parameter(f"{layer}.{name}.{half}.weight") for name in projections]
            for half in ("lora_A", "lora_B")
        )
        scale = self.scale * (1 if self.training else self.strength)
        return torch.cat([*down]).T * scale, torch.block_diag(*up).T


class JointUpdate:
    """Several adapters' change to one frozen matrix, each for its own share of the rows."""

    def __init__(self, adapters: Sequence[Adapter], layer: int, projections: Sequence[str]) -> None:
        halves = zip(*(adapter.matrices(layer, projections) for adapter in adapters), strict=True)
        self.down, self.up = map(torch.stack, halves)

    def __call__(self, inputs: Tensor) -> Tensor:
        """(rows, tokens, width) in, and the change to the matrix's output for each."""
        by_adapter = inputs.float().reshape(len(self.down), -1, inputs.shape[-1])
        return by_adapter.bmm(self.down).bmm(self.up).view(*inputs.shape[:-1], -1)


class RobustVision(AdaptableEncoder):
    """The vision encoder with an adapter, which also tells which way up a photo is."""

    def __init__(self, encoder: VisionEncoder, settings: SmolVlmSettings) -> None:
        self._encoder, self.tile_size = encoder, settings.tile_size
        self.brightens, self.turns_upright = settings.brighten, settings.turn_upright
        self._adapter = VisionAdapter(LAYERS, WIDTH, settings.vision_rank)
        self._turn = TurnClassifier(WIDTH)
        self.weights = nn.ModuleDict({"layers": self._adapter, "turn": self._turn})

    def frozen(self, tiles: Tensor) -> EncodedTiles:
        return self._encoder(tiles)

    def adapted(self, tiles: Tensor) -> EncodedTiles:
        encoded = self._encoder(tiles, self._adapter)
        return self._turn.with_logits(encoded) if self.turns_upright else encoded
