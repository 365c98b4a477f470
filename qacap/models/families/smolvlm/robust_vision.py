"""SmolVLM's vision encoder with an adapter, which also tells which way up a photo is."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from qacap.models.adaptable_encoder import AdaptableEncoder, EncodedTiles
from qacap.models.encoders.siglip import LAYERS, WIDTH
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.families.smolvlm.vision import VisionEncoder

# A photo is turned only if it seems this likely to need it, and then this likely to be upright.
_SURE_OF_TURN = 0.7
_TURN_WIDTH = 64


class RobustVision(AdaptableEncoder):
    def __init__(self, encoder: VisionEncoder, settings: SmolVlmSettings) -> None:
        self._encoder, self.tile_size = encoder, settings.tile_size
        self.brightens, self.turns_upright = settings.brighten, settings.turn_upright
        self._adapter = VisionAdapter(LAYERS, WIDTH, settings.vision_rank)
        self._turn = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, _TURN_WIDTH), nn.GELU(), nn.Linear(_TURN_WIDTH, 4)
        )
        self.weights = nn.ModuleDict({"layers": self._adapter, "turn": self._turn})

    def frozen(self, tiles: Tensor) -> EncodedTiles:
        return self._encoder(tiles)

    def adapted(self, tiles: Tensor) -> EncodedTiles:
        encoded = self._encoder(tiles, self._adapter)
        if not self.turns_upright:
            return encoded
        return replace(encoded, turn_logits=self._turn(encoded.patches.mean(dim=1).float()))

    def encode_upright(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        """Features (photos, cells, width), and the quarter turns (photos) that were undone first.

        Only a photo that seems turned is encoded a second time.
        """
        first = self.adapted(tiles)
        features, undone = first.features.clone(), first.features.new_zeros(len(tiles))
        if first.turn_logits is None:
            return features, undone
        chances, turns = (each.tolist() for each in first.turn_logits.softmax(-1).max(-1))
        suspects = [at for at, turn in enumerate(turns) if turn and chances[at] > _SURE_OF_TURN]
        if suspects:
            second = self.adapted(torch.stack([tiles[at].rot90(-turns[at]) for at in suspects]))
            assert second.turn_logits is not None
            upright = second.turn_logits.softmax(-1)[:, 0].tolist()
            for at, chance, cells in zip(suspects, upright, second.features, strict=True):
                if chance > _SURE_OF_TURN:
                    features[at], undone[at] = cells, turns[at]
        return features, undone
