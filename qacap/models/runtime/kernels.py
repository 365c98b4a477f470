"""Multiplying by a frozen matrix of floats.

Each kernel takes a weight of shape (outputs, inputs) and returns a `Linear`, which maps
(..., inputs) to (..., outputs).
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]

# oneDNN lays the weights out for about this many rows: one photo's patches.
_TYPICAL_ROWS = 1024


def plain_linear(weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Linear:
    """Multiply with torch's public functions, which run on any device and pass gradients."""

    def multiply(inputs: Tensor) -> Tensor:
        outputs = functional.linear(inputs.to(weight.dtype), weight, bias)
        return functional.gelu(outputs, approximate="tanh") if gelu else outputs

    return multiply


def packed_linear(weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Linear:
    """Multiply with oneDNN, which lays the weights out once and fuses in the bias and GELU."""
    dtype, packed = weight.dtype, torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    activation = ("gelu", (), "tanh") if gelu else ("none", (), "")
    multiply = torch.ops.mkldnn._linear_pointwise
    return lambda inputs: multiply(inputs.to(dtype), packed, bias, *activation)


def passing_gradients(linear: Linear, build_transposed: Callable[[], Linear]) -> Linear:
    """Let gradients pass through a fast kernel, so that an adapter before it can be trained.

    The gradient of a frozen matrix's input is a product with its transpose. The transpose is built
    when a gradient is first needed, so captioning never pays for it.
    """
    transposed = cache(build_transposed)

    def multiply(inputs: Tensor) -> Tensor:
        if not inputs.requires_grad:
            return linear(inputs)
        outputs: Tensor = _FrozenProduct.apply(inputs, linear, transposed)  # type: ignore[no-untyped-call]
        return outputs

    return multiply


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, linear: Linear, transposed: Callable[[], Linear]
    ) -> Tensor:
        ctx.transposed = transposed
        return linear(inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed()(gradient.contiguous()), None, None
