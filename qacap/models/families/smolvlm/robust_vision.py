"""SmolVLM's vision encoder with an adapter, which also tells which way up a photo is."""

from torch import Tensor, nn

from qacap.models.adaptable_encoder import AdaptableEncoder, EncodedTiles, TurnClassifier
from qacap.models.encoders.siglip import LAYERS, WIDTH
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.families.smolvlm.vision import VisionEncoder


class RobustVision(AdaptableEncoder):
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
