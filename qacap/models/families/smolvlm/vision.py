"""The frozen encoder and connector: a photo in, an 8 by 8 grid of tokens out."""

from PIL import Image
from torch import Tensor

from qacap.models.encoders.siglip import PatchEncoder, blocks
from qacap.models.families.smolvlm.settings import TILE_SIZE
from qacap.models.runtime.pretrained import PretrainedWeights

GRID_SIDE = 8


class VisionEncoder:
    def __init__(self, weights: PretrainedWeights) -> None:
        self._encode = PatchEncoder(weights, "model.vision_model")
        self._connect = weights.float_linear("model.connector.modality_projection.proj", bias=False)

    def __call__(self, photo: Image.Image) -> Tensor:
        # Squashed to a square, as the model's own processor does, so the grid covers the photo.
        tile = photo.resize((TILE_SIZE, TILE_SIZE), Image.Resampling.LANCZOS, reducing_gap=3)
        return self._connect(blocks(self._encode(tile), GRID_SIDE).flatten(1))
