"""The ways to multiply by a frozen matrix. The tuned and the plain path differ only in these."""

import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]

# A digit runs from -64 to 64, because a whole byte overflows on processors without VNNI.
_LARGEST_DIGIT = 64
_BASE = 2 * _LARGEST_DIGIT
_SPREAD_OVER = 64


def plain_linear(weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Linear:
    def multiply(inputs: Tensor) -> Tensor:
        outputs = functional.linear(inputs.to(weight.dtype), weight, bias)
        return functional.gelu(outputs, approximate="tanh") if gelu else outputs

    return multiply


def packed_linear(weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Linear:
    """The same sum by oneDNN, with the weights laid out once and bias and GELU fused in."""
    dtype, packed = weight.dtype, torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    after = ("gelu", (), "tanh") if gelu else ("none", (), "")
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs.to(dtype), packed, bias, *after)


def quantize(weight: Tensor) -> dict[str, Tensor]:
    weight = _spread(weight)
    scales = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
    return {"weight": weight.div_(scales[:, None]).round_().to(torch.int8), "scales": scales}


def int8_linear(weight: Tensor, scales: Tensor) -> Linear:
    """For the language model, which waits on memory and needs two digits for its outliers."""
    times_weight = _digits_times(weight, scales)

    def multiply(inputs: Tensor) -> Tensor:
        rows, step = _in_steps(inputs)
        whole = rows.round()
        high, low = times_weight(torch.cat([whole, rows.sub_(whole).mul_(_BASE)])).chunk(2)
        return high.add_(low, alpha=1 / _BASE).mul_(step).view(*inputs.shape[:-1], -1)

    return multiply


def coarse_int8_linear(weight: Tensor, scales: Tensor, bias: Tensor, gelu: bool = False) -> Linear:
    """For the vision encoder, which waits on arithmetic and can do with one digit."""
    times_weight = _digits_times(weight, scales)

    def multiply(inputs: Tensor) -> Tensor:
        rows, step = _in_steps(inputs)
        outputs = times_weight(rows)
        torch.addcmul(bias, outputs, step, out=outputs)
        if gelu:
            torch.ops.aten.gelu_(outputs, approximate="tanh")
        return outputs.view(*inputs.shape[:-1], -1)

    return multiply


def _spread(rows: Tensor) -> Tensor:
    """Share each outlier among its neighbours, so that rounding loses less (QuaRot, 2024).

    This is a rotation. Done to weights and inputs alike, it leaves their product as it was.
    """
    return _hadamard()(rows.reshape(-1, _SPREAD_OVER)).view(-1, rows.shape[-1])


@cache
def _hadamard() -> Linear:
    matrix = torch.ones(1, 1)
    while len(matrix) < _SPREAD_OVER:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return packed_linear(matrix / _SPREAD_OVER**0.5)


def _in_steps(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Each row scaled to the range of a digit, and the size of its step."""
    rows = _spread(inputs)
    reach = torch.maximum(rows.amax(dim=1, keepdim=True), rows.amin(dim=1, keepdim=True).neg_())
    step = reach.clamp_(min=1e-12).div_(_LARGEST_DIGIT)
    return rows.div_(step), step


def _digits_times(weight: Tensor, scales: Tensor) -> Linear:
    """By FBGEMM, which rounds its input. On AVX2, oneDNN takes three times as long for a word."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # deprecated: pyproject.toml caps torch for it
        integers = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(integers, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda digits: multiply(digits, 1.0, _LARGEST_DIGIT, packed)
