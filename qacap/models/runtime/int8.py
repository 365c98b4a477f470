"""Multiplying by a frozen matrix that is rounded to 8 bits.

Weights are (outputs, inputs), and the number of inputs is a multiple of 64. Weights and activations
both have outliers, so both are rotated before they are rounded.
"""

from functools import cache

import torch
from torch import Tensor

from qacap.models.runtime.kernels import Linear, packed_linear

# By the precision of the floats around the product. A whole byte overflows on processors without
# VNNI, and every processor that has bf16 has VNNI.
_LARGEST_ACTIVATION = {torch.float32: 64, torch.bfloat16: 127}
_LARGEST_WEIGHT = 127
ROTATION_BLOCK = 64


def quantize(weight: Tensor) -> dict[str, Tensor]:
    """Round a weight to (inputs, outputs) bytes, with one scale for each output."""
    weight = (weight.reshape(-1, ROTATION_BLOCK) @ hadamard_matrix()).view_as(weight)
    scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _LARGEST_WEIGHT  # (outputs,)
    rounded = weight.div_(scales[:, None]).round_().to(torch.int8)
    return {"weight": rounded.T.contiguous(), "scales": scales}


def quantize_balanced(weight: Tensor) -> dict[str, Tensor]:
    """Round a weight for an ONNX graph.

    Half of each column's size moves to its activation. The rotation spreads rounding error over
    all columns, and a language model's outliers would otherwise multiply that error even where
    their own weights are small (SmoothQuant, 2023).
    """
    column_scales = weight.norm(dim=0).clamp(min=1e-12).sqrt()  # (inputs,)
    return quantize(weight / column_scales) | {"column_scales": column_scales}


def int8_linear(weight: Tensor, scales: Tensor, bias: Tensor, gelu: bool = False) -> Linear:
    """Multiply with oneDNN, with each row of activations rounded to its own scale.

    The rotation and the outputs have the precision of `bias`.
    """
    # Both are copied, so that their file can leave memory. oneDNN's own layout for the weight
    # multiplies hardly any faster, and takes longer to make than a product does.
    weight, scales = weight.to_mkldnn(), scales.clone()
    zeros = torch.zeros(len(scales), dtype=torch.long)
    rotate, limit = _rotation(bias.dtype), _LARGEST_ACTIVATION[bias.dtype]

    def multiply(inputs: Tensor) -> Tensor:
        rows = rotate(inputs.reshape(-1, ROTATION_BLOCK)).view(-1, inputs.shape[-1]).float()
        largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        # bf16 may round a step down by 0.4%, which stays within half a unit of the limit.
        step = largest.clamp_(min=1e-12).div_(limit).to(bias.dtype)
        # torch casts to signed bytes seven times as fast as to unsigned ones. The sum wraps round.
        rounded = rows.mul_(1 / step.float()).round_().to(torch.int8).view(torch.uint8).add_(limit)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, limit),
            *(weight, scales, zeros, None),
            *(1.0, 0, bias.dtype, "none", [], ""),
        )
        torch.addcmul(bias, outputs, step, out=outputs)
        if gelu:
            torch.ops.aten.gelu_(outputs)
        return outputs.view(*inputs.shape[:-1], -1)

    return multiply


def hadamard_matrix() -> Tensor:
    """A rotation that shares each outlier among its neighbours (QuaRot, 2024).

    Done to weights and activations alike, it leaves their product as it was.
    """
    matrix = torch.ones(1, 1)
    while len(matrix) < ROTATION_BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix.div_(ROTATION_BLOCK**0.5)


@cache
def _rotation(dtype: torch.dtype) -> Linear:
    return packed_linear(hadamard_matrix().to(dtype))
