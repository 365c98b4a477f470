"""SigLIP's frozen vision transformer, which is the eye of both families."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from qacap.models.runtime.kernels import Linear
from qacap.models.runtime.pretrained import PretrainedWeights

REPO, REVISION = "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
# The base size, which SmolVLM's encoder has too.
WIDTH, HEADS = 768, 12
_LAYERS, _PATCH_SIZE, _EPSILON = 12, 16, 1e-6


class PatchEncoder:
    def __init__(self, weights: PretrainedWeights, name: str) -> None:
        self._embed = weights.float_linear(f"{name}.embeddings.patch_embedding")
        self._positions = weights.tensor(f"{name}.embeddings.position_embedding.weight")
        self._layers = read_layers(weights, name)
        self._norm = read_norm(weights, f"{name}.post_layernorm")

    def __call__(self, tile: Image.Image) -> Tensor:
        """A square picture of the model's size in, a square grid of vectors out."""
        pixels = torch.from_numpy(np.asarray(tile, dtype=np.float32) / 127.5 - 1)
        side = tile.width // _PATCH_SIZE
        patches = blocks(pixels.to(self._positions.device), side).permute(0, 3, 1, 2)
        hidden = self._embed(patches.flatten(1)) + self._positions
        for layer in self._layers:
            hidden = layer(hidden)
        return self._norm(hidden).view(side, side, -1)


class _Layer:
    def __init__(self, weights: PretrainedWeights, name: str) -> None:
        self._attention_norm = read_norm(weights, f"{name}.layer_norm1")
        self._qkv = weights.encoder_linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self._output = weights.encoder_linear(f"{name}.self_attn.out_proj")
        self._mlp_norm = read_norm(weights, f"{name}.layer_norm2")
        self._up = weights.encoder_linear(f"{name}.mlp.fc1", gelu=True)
        self._down = weights.encoder_linear(f"{name}.mlp.fc2")

    def __call__(self, hidden: Tensor) -> Tensor:
        qkv = self._qkv(self._attention_norm(hidden)).unflatten(1, (3, HEADS, -1))
        hidden = hidden + self._output(_attend(*qkv.permute(1, 2, 0, 3)))
        return hidden + self._down(self._up(self._mlp_norm(hidden)))


def read_layers(weights: PretrainedWeights, name: str) -> list[Linear]:
    return [_Layer(weights, f"{name}.encoder.layers.{at}") for at in range(_LAYERS)]


def _attend(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        attended = scaled_dot_product_attention(query[None], keys[None], values[None])[0]
        return attended.transpose(0, 1).flatten(1)
    # Head by head is twice as fast as torch's bf16 kernel. Centring the keys leaves the softmax
    # as it is, and keeps the scores small enough for bf16.
    query, keys = query * query.shape[-1] ** -0.5, keys - keys.mean(dim=1, keepdim=True)
    heads = zip(query, keys, values, strict=True)
    return torch.cat([(q @ k.T).softmax(-1) @ v for q, k, v in heads], dim=1)


def blocks(grid: Tensor, side: int) -> Tensor:
    """Cut a square grid of vectors into `side` by `side` blocks, in reading order."""
    size = len(grid) // side
    return grid.view(side, size, side, size, -1).transpose(1, 2).flatten(end_dim=1)


def read_norm(weights: PretrainedWeights, name: str, epsilon: float = _EPSILON) -> Linear:
    scale, shift = weights.tensor(f"{name}.weight"), weights.tensor(f"{name}.bias")
    return lambda hidden: layer_norm(hidden, scale.shape, scale, shift, epsilon)
