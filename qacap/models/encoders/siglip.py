"""SigLIP's vision transformer, which is the vision encoder of every shipped model."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, scaled_dot_product_attention

from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.runtime.kernels import Linear
from qacap.models.runtime.pretrained import PretrainedWeights

REPO, REVISION = "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
# The base size, which SmolVLM's encoder has too.
WIDTH, HEADS, LAYERS = 768, 12, 12
_PATCH_SIZE, _EPSILON = 16, 1e-6


class PatchEncoder:
    """Turns square pictures into a vector for each patch of 16 by 16 pixels."""

    def __init__(self, weights: PretrainedWeights, name: str, adaptable: bool = False) -> None:
        self._embed = weights.float_linear(f"{name}.embeddings.patch_embedding")
        self._positions = weights.tensor(f"{name}.embeddings.position_embedding.weight")
        self._layers = read_layers(weights, name, adaptable)
        self._norm = read_norm(weights, f"{name}.post_layernorm")

    def __call__(self, tiles: Tensor, adapter: VisionAdapter | None = None) -> Tensor:
        """(photos, size, size, 3) bytes in, (photos, side, side, WIDTH) out."""
        pixels = tiles.to(self._positions.device, non_blocking=True) / 127.5 - 1
        side = tiles.shape[1] // _PATCH_SIZE
        patches = blocks(pixels, side).permute(0, 1, 4, 2, 3)  # (photos, side², 3, 16, 16)
        hidden = self._embed(patches.flatten(2)) + self._positions  # (photos, side², WIDTH)
        for at, layer in enumerate(self._layers):
            hidden = layer(hidden, adapter[at] if adapter else None)
        return torch.unflatten(self._norm(hidden), 1, (side, side))


class TransformerLayer:
    def __init__(self, weights: PretrainedWeights, name: str, adaptable: bool) -> None:
        self._dtype = weights.runtime.dtype
        self._attention_norm = read_norm(weights, f"{name}.layer_norm1")
        self._mlp_norm = read_norm(weights, f"{name}.layer_norm2")
        # An adapter adds to fc1 before the GELU, so the two cannot then be one operation.
        self._fuses_gelu = not adaptable
        # torch's exact form is four times as fast, and nearer to SigLIP's than 8 bits can tell.
        self._gelu_form = "none" if weights.runtime.encoder == "int8" else "tanh"
        self._frozen = {
            "qkv": weights.encoder_linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv")),
            "out_proj": weights.encoder_linear(f"{name}.self_attn.out_proj"),
            "fc1": weights.encoder_linear(f"{name}.mlp.fc1", gelu=self._fuses_gelu),
            "fc2": weights.encoder_linear(f"{name}.mlp.fc2"),
        }

    def __call__(self, hidden: Tensor, updates: nn.Module | None = None) -> Tensor:
        """(rows, tokens, WIDTH) in and out."""

        def project(name: str, inputs: Tensor) -> Tensor:
            inputs = inputs.to(self._dtype)
            outputs = self._frozen[name](inputs)
            return outputs if updates is None else updates.get_submodule(name)(inputs, outputs)

        qkv = project("qkv", self._attention_norm(hidden)).unflatten(-1, (3, HEADS, -1))
        hidden = hidden + project("out_proj", _attend(*qkv.permute(2, 0, 3, 1, 4)))
        wide = project("fc1", self._mlp_norm(hidden))  # (rows, tokens, 4 * WIDTH)
        if not self._fuses_gelu:
            wide = gelu(wide, approximate=self._gelu_form)
        return hidden + project("fc2", wide)


def read_layers(
    weights: PretrainedWeights, name: str, adaptable: bool = False
) -> Sequence[TransformerLayer]:
    names = (f"{name}.encoder.layers.{at}" for at in range(LAYERS))
    return [TransformerLayer(weights, each, adaptable) for each in names]


def _attend(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """(rows, heads, tokens, head size) in, (rows, tokens, WIDTH) out."""
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        return scaled_dot_product_attention(query, keys, values).transpose(1, 2).flatten(2)
    # Head by head is twice as fast as torch's bf16 kernel. Centring the keys leaves the softmax
    # as it is, and keeps the scores small enough for bf16.
    query, keys = query * query.shape[-1] ** -0.5, keys - keys.mean(dim=2, keepdim=True)
    heads = zip(query.unbind(1), keys.unbind(1), values.unbind(1), strict=True)
    return torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in heads], dim=-1)


def blocks(grids: Tensor, side: int) -> Tensor:
    """Cut (photos, n, n, width) into (photos, side², n / side, n / side, width), row by row."""
    size = grids.shape[1] // side
    return grids.view(len(grids), side, size, side, size, -1).transpose(2, 3).flatten(1, 2)


def read_norm(weights: PretrainedWeights, name: str, epsilon: float = _EPSILON) -> Linear:
    scale, shift = weights.tensor(f"{name}.weight"), weights.tensor(f"{name}.bias")
    return lambda hidden: layer_norm(hidden, scale.shape, scale, shift, epsilon)
