"""SmolVLM's vision encoder with an adapter, which also tells which way up a photo is."""

from copy import copy

from torch import Tensor, nn

from qacap.models.adaptable_encoder import AdaptableEncoder, EncodedTiles, TurnClassifier
from qacap.models.encoders.siglip import LAYERS, WHOLE_TILE, WIDTH
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.families.smolvlm.vision import VisionEncoder, half_window


class RobustVision(AdaptableEncoder):
    _window = WHOLE_TILE

    def __init__(self, encoder: VisionEncoder, settings: SmolVlmSettings) -> None:
        self._encoder, self.tile_size = encoder, settings.tile_size
        self.brightens, self.turns_upright = settings.brighten, settings.turn_upright
        self._adapter = VisionAdapter(LAYERS, WIDTH, settings.vision_rank)
        self._turn = TurnClassifier(WIDTH)
        self.weights = nn.ModuleDict({"layers": self._adapter, "turn": self._turn})

    def frozen(self, tiles: Tensor) -> EncodedTiles:
        return self._encoder(tiles, window=self._window)

    def adapted(self, tiles: Tensor) -> EncodedTiles:
        encoded = self._encoder(tiles, self._adapter, self._window)
        return self._turn.with_logits(encoded) if self.turns_upright else encoded

    def in_window(self, place: tuple[float, float]) -> AdaptableEncoder:
        windowed = copy(self)  # which shares the weights
        windowed._window = half_window(place)
        return windowed
