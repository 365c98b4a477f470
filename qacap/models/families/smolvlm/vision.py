"""The frozen vision encoder and connector: a photo in, an 8 by 8 grid of image tokens out."""

from torch import Tensor

from qacap.models.adaptable_encoder import EncodedTiles
from qacap.models.encoders.siglip import PatchEncoder, blocks
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.runtime.pretrained import PretrainedWeights

GRID_SIDE = 8
CELLS = GRID_SIDE**2


class VisionEncoder:
    def __init__(self, weights: PretrainedWeights) -> None:
        self._encode = PatchEncoder(weights, "model.vision_model", adaptable=True)
        self._connect = weights.float_linear("model.connector.modality_projection.proj", bias=False)

    def __call__(self, tiles: Tensor, adapter: VisionAdapter | None = None) -> EncodedTiles:
        grids = self._encode(tiles, adapter)  # (photos, 32, 32, 768)
        cells = self._connect(blocks(grids, GRID_SIDE).flatten(2))  # (photos, 64, 960)
        return EncodedTiles(grids.flatten(1, 2), cells)
