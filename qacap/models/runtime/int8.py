"""Multiplying by a frozen matrix that is rounded to 8 bits.

Weights are (outputs, inputs), and the number of inputs is a multiple of 64. Weights and activations
both have outliers, so both are rotated before they are rounded.
"""

import warnings
from functools import cache

import torch
from torch import Tensor

from qacap.models.runtime.kernels import Linear, packed_linear

# Activations are rounded to -64..64, because a whole byte overflows on processors without VNNI.
_LARGEST_ACTIVATION = 64
_LOW_PART_SCALE = 2 * _LARGEST_ACTIVATION
_LARGEST_WEIGHT = 127
ROTATION_BLOCK = 64


def quantize(weight: Tensor) -> dict[str, Tensor]:
    """Round a weight for `coarse_int8_linear`, with one scale for each output."""
    weight = _rotate(weight)
    scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _LARGEST_WEIGHT  # (outputs,)
    return {"weight": weight.div_(scales[:, None]).round_().to(torch.int8), "scales": scales}


def quantize_balanced(weight: Tensor) -> dict[str, Tensor]:
    """Round a weight for `int8_linear`, moving half of each column's size to its activation.

    The rotation spreads rounding error over all columns. Without this step, an activation outlier
    would multiply that error even where its own weights are small (SmoothQuant, 2023).
    """
    column_scales = weight.norm(dim=0).clamp(min=1e-12).sqrt()  # (inputs,)
    return quantize(weight / column_scales) | {"column_scales": column_scales}


def int8_linear(weight: Tensor, scales: Tensor, column_scales: Tensor) -> Linear:
    """Multiply with each activation split into a high and a low int8 part.

    This suits the language model. It has large outliers, and it waits on memory, so the second
    part costs little.
    """
    times_weight = _integer_product(weight, scales)

    def multiply(inputs: Tensor) -> Tensor:
        rows, step = _scale_for_rounding(inputs * column_scales)
        high = rows.round()
        parts = torch.cat([high, rows.sub_(high).mul_(_LOW_PART_SCALE)])  # (2 * rows, inputs)
        from_high, from_low = times_weight(parts).chunk(2)
        outputs = from_high.add_(from_low, alpha=1 / _LOW_PART_SCALE).mul_(step)
        return outputs.view(*inputs.shape[:-1], -1)

    return multiply


def coarse_int8_linear(weight: Tensor, scales: Tensor, bias: Tensor, gelu: bool = False) -> Linear:
    """Multiply with each activation rounded once, for the vision encoder, where sums are slow."""
    times_weight = _integer_product(weight, scales)

    def multiply(inputs: Tensor) -> Tensor:
        rows, step = _scale_for_rounding(inputs)
        outputs = times_weight(rows)
        torch.addcmul(bias, outputs, step, out=outputs)
        if gelu:
            torch.ops.aten.gelu_(outputs, approximate="tanh")
        return outputs.view(*inputs.shape[:-1], -1)

    return multiply


def _rotate(rows: Tensor) -> Tensor:
    """Share each outlier among its neighbours, so that rounding loses less (QuaRot, 2024).

    Done to weights and activations alike, a rotation leaves their product as it was.
    """
    return _hadamard()(rows.reshape(-1, ROTATION_BLOCK)).view(-1, rows.shape[-1])  # (rows, inputs)


@cache
def _hadamard() -> Linear:
    matrix = torch.ones(1, 1)
    while len(matrix) < ROTATION_BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return packed_linear(matrix / ROTATION_BLOCK**0.5)


def _scale_for_rounding(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Each row rotated and scaled to -64..64, and what one unit of it is worth: (rows, 1)."""
    rows = _rotate(inputs)
    largest = torch.maximum(rows.amax(dim=1, keepdim=True), rows.amin(dim=1, keepdim=True).neg_())
    step = largest.clamp_(min=1e-12).div_(_LARGEST_ACTIVATION)
    return rows.div_(step), step


def _integer_product(weight: Tensor, scales: Tensor) -> Linear:
    """By FBGEMM, which rounds its input. On AVX2, oneDNN takes three times as long for a token."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    # torch has deprecated these operators. When they go, `fast_path` chooses floats.
    with warnings.catch_warnings(action="ignore"):
        integers = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(integers, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rows: multiply(rows, 1.0, _LARGEST_ACTIVATION, packed)
