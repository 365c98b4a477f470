"""Three ways to multiply by a frozen matrix. The tuned and the plain path differ in these."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]

_DIGIT = 128
_MIDDLE = _DIGIT // 2
_LARGEST = (_MIDDLE - 1) * _DIGIT + _MIDDLE - 1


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
    scales = weight.float().abs().amax(dim=1).clamp(min=1e-12) / 127
    return {"weight": (weight / scales[:, None]).round().to(torch.int8), "scales": scales}


def int8_linear(weight: Tensor, scales: Tensor) -> Linear:
    """8-bit weights, because writing a word waits on memory, not on arithmetic.

    Each input is split into two 7-bit digits. One 8-bit digit is too coarse for a language
    model's outliers, and overflows on processors without VNNI.
    """
    packed = torch.ops.onednn.qlinear_prepack(weight, (256, weight.shape[1]))
    zeros = torch.zeros(len(scales), dtype=torch.int32)
    no_extras = (None, 1.0, 0, torch.float32, "none", (), "")

    def multiply(inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2)
        step = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12).div_(_LARGEST)
        levels = (rows / step).add_(_MIDDLE * _DIGIT + _MIDDLE + 0.5).to(torch.int16)
        digits = torch.cat([levels >> 7, levels & (_DIGIT - 1)]).to(torch.uint8)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            digits, 1.0, _MIDDLE, packed, scales, zeros, *no_extras
        )
        high, low = products.chunk(2)
        return low.add_(high, alpha=_DIGIT).mul_(step).view(*inputs.shape[:-1], -1)

    return multiply
