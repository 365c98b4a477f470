"""Frozen SigLIP features, in place of the paper's VinVL regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import linear, scaled_dot_product_attention

from qacap.models.encoders.siglip import HEADS, REPO, REVISION, PatchEncoder, blocks, read_norm
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights
from qacap.models.tiles import as_tiles
from qacap.threads import once

GRID_SIDE = 7
REGIONS = 1 + GRID_SIDE**2
_TILE_SIZE = 224
_HEAD = "vision_model.head"


@dataclass(frozen=True)
class Regions:
    """The first of a photo's regions is all of it: SigLIP's own embedding."""

    runtime: Runtime
    repo: str = REPO
    revision: str = REVISION

    @property
    def encoder_id(self) -> str:
        return f"{self.repo}@{self.revision} regions {self.runtime.encoder_precision}"

    @property
    def encode_batch_size(self) -> int:
        return 64 if self.runtime.device.type == "cuda" else 1

    def encode(self, photo: Image.Image) -> Tensor:
        """(REGIONS, WIDTH)"""
        return self.encode_batch([photo])[0]

    def encode_batch(self, photos: Sequence[Image.Image]) -> Tensor:
        # SigLIP loads on first use: with cached features, nothing needs it.
        return self.load()(photos)

    def load(self) -> "_RegionEncoder":
        return _load(self)


class _RegionEncoder:
    """SigLIP's own pooling head, over the whole photo and then over each 2 by 2 patches."""

    def __init__(self, weights: PretrainedWeights) -> None:
        self._encode = PatchEncoder(weights, "vision_model")
        projection = weights.tensor(f"{_HEAD}.attention.in_proj_weight")
        bias = weights.tensor(f"{_HEAD}.attention.in_proj_bias")
        width = projection.shape[1]
        probe = linear(weights.tensor(f"{_HEAD}.probe"), projection[:width], bias[:width])
        self._keys_and_values = projection[width:], bias[width:]
        self._output = weights.float_linear(f"{_HEAD}.attention.out_proj")
        self._norm = read_norm(weights, f"{_HEAD}.layernorm")
        self._up = weights.float_linear(f"{_HEAD}.mlp.fc1", gelu=True)
        self._down = weights.float_linear(f"{_HEAD}.mlp.fc2")

        side = 2 * GRID_SIDE
        numbers = torch.arange(side**2, device=probe.device).view(1, side, side, 1)
        in_region = (blocks(numbers, GRID_SIDE)[0].flatten(1)[..., None] == numbers.flatten()).any(
            1
        )
        self._visible = torch.cat([torch.ones_like(in_region[:1]), in_region])
        self._query = probe.view(HEADS, 1, -1).expand(-1, len(self._visible), -1)

    def __call__(self, photos: Sequence[Image.Image]) -> Tensor:
        tiles = as_tiles(photos, _TILE_SIZE, Image.Resampling.BICUBIC)
        both = linear(self._encode(tiles).flatten(1, 2), *self._keys_and_values)
        # Each is (photos, heads, patches, head size).
        keys, values = both.unflatten(-1, (2, HEADS, -1)).permute(2, 0, 3, 1, 4).contiguous()
        query = self._query.expand(len(photos), -1, -1, -1).contiguous()
        pooled = scaled_dot_product_attention(query, keys, values, self._visible)
        hidden = self._output(pooled.transpose(1, 2).flatten(2)).float()  # (photos, REGIONS, WIDTH)
        return (hidden + self._down(self._up(self._norm(hidden)))).half()


@once
def _load(regions: Regions) -> _RegionEncoder:
    return _RegionEncoder(PretrainedWeights(regions.repo, regions.revision, regions.runtime))
