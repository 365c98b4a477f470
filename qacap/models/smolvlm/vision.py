"""The frozen SigLIP encoder and connector: a photo in, an 8 by 8 grid of tokens out."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from qacap.models.linear import Linear
from qacap.models.smolvlm.settings import TILE_SIZE
from qacap.models.smolvlm.weights import BaseWeights

GRID_SIDE = 8
_PREFIX = "model.vision_model"


class VisionEncoder:
    def __init__(self, weights: BaseWeights) -> None:
        config = weights.config["vision_config"]
        self._patch_size: int = config["patch_size"]
        self._embed = weights.encoder_linear(f"{_PREFIX}.embeddings.patch_embedding")
        self._positions = weights.tensor(f"{_PREFIX}.embeddings.position_embedding.weight")
        self._layers = [_Layer(weights, index) for index in range(config["num_hidden_layers"])]
        self._norm = _read_norm(weights, f"{_PREFIX}.post_layernorm")
        self._connect = weights.encoder_linear(
            "model.connector.modality_projection.proj", bias=False
        )

    def __call__(self, photo: Image.Image) -> Tensor:
        # Squashed to a square, as the model's own processor does, so the grid covers the photo.
        tile = photo.resize((TILE_SIZE, TILE_SIZE), Image.Resampling.LANCZOS, reducing_gap=3)
        pixels = torch.from_numpy(np.asarray(tile, dtype=np.float32) / 127.5 - 1)
        side = TILE_SIZE // self._patch_size
        patches = _blocks(pixels.to(self._positions.device), side).permute(0, 3, 1, 2)
        hidden = self._embed(patches.flatten(1)) + self._positions
        for layer in self._layers:
            hidden = layer(hidden)
        cells = _blocks(self._norm(hidden).unflatten(0, (side, side)), GRID_SIDE)
        return self._connect(cells.flatten(1))


class _Layer:
    def __init__(self, weights: BaseWeights, index: int) -> None:
        name = f"{_PREFIX}.encoder.layers.{index}"
        self._heads: int = weights.config["vision_config"]["num_attention_heads"]
        self._attention_norm = _read_norm(weights, f"{name}.layer_norm1")
        self._qkv = weights.encoder_linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self._output = weights.encoder_linear(f"{name}.self_attn.out_proj")
        self._mlp_norm = _read_norm(weights, f"{name}.layer_norm2")
        self._up = weights.encoder_linear(f"{name}.mlp.fc1", gelu=True)
        self._down = weights.encoder_linear(f"{name}.mlp.fc2")

    def __call__(self, hidden: Tensor) -> Tensor:
        qkv = self._qkv(self._attention_norm(hidden)).unflatten(1, (3, self._heads, -1))
        hidden = hidden + self._output(_attend(*qkv.permute(1, 2, 0, 3)))
        return hidden + self._down(self._up(self._mlp_norm(hidden)))


def _attend(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        attended = scaled_dot_product_attention(query[None], keys[None], values[None])[0]
        return attended.transpose(0, 1).flatten(1)
    # Head by head is twice as fast as torch's bf16 kernel. Centring the keys leaves the softmax
    # as it is, and keeps the scores small enough for bf16.
    query, keys = query * query.shape[-1] ** -0.5, keys - keys.mean(dim=1, keepdim=True)
    heads = zip(query, keys, values, strict=True)
    return torch.cat([(q @ k.T).softmax(-1) @ v for q, k, v in heads], dim=1)


def _blocks(grid: Tensor, side: int) -> Tensor:
    """Cut a square grid of vectors into `side` by `side` blocks, in reading order."""
    size = len(grid) // side
    return grid.view(side, size, side, size, -1).transpose(1, 2).flatten(end_dim=1)


def _read_norm(weights: BaseWeights, name: str) -> Linear:
    scale, shift = weights.tensor(f"{name}.weight"), weights.tensor(f"{name}.bias")
    epsilon = weights.config["vision_config"]["layer_norm_eps"]
    return lambda hidden: layer_norm(hidden, scale.shape, scale, shift, epsilon)
