"""The frozen vision encoder and connector: a photo in, an 8 by 8 grid of image tokens out."""

from torch import Tensor

from qacap.models.adaptable_encoder import EncodedTiles
from qacap.models.encoders.siglip import WHOLE_TILE, PatchEncoder, Window, blocks
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.runtime.pretrained import PretrainedWeights

GRID_SIDE = 8
CELLS = GRID_SIDE**2
_PATCHES_ALONG_A_CELL = 4


def half_window(place: tuple[float, float]) -> Window:
    """Half of the grid's rows and columns, in whole cells, as `in_window` describes."""
    cells = GRID_SIDE // 2
    top, left = (int(share * (cells + 1)) * _PATCHES_ALONG_A_CELL for share in place)
    patches = cells * _PATCHES_ALONG_A_CELL
    return slice(top, top + patches), slice(left, left + patches)


class VisionEncoder:
    def __init__(self, weights: PretrainedWeights) -> None:
        self._encode = PatchEncoder(weights, "model.vision_model", adaptable=True)
        self._connect = weights.float_linear("model.connector.modality_projection.proj", bias=False)

    def __call__(
        self, tiles: Tensor, adapter: VisionAdapter | None = None, window: Window = WHOLE_TILE
    ) -> EncodedTiles:
        grids = self._encode(tiles, adapter, window)  # (photos, 32, 32, 768) for a whole tile
        side = grids.shape[1] // _PATCHES_ALONG_A_CELL
        cells = self._connect(blocks(grids, side).flatten(2))  # (photos, 64, 960)
        return EncodedTiles(grids.flatten(1, 2), cells)
