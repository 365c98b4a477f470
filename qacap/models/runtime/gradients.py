"""Lets gradients pass through a fast kernel, so that an adapter before it can be trained."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from qacap.models.runtime.kernels import Linear


def passing_gradients(linear: Linear, build_transposed: Callable[[], Linear]) -> Linear:
    """The gradient of a frozen matrix's input is a product with its transpose.

    The transpose is built when a gradient is first needed, so captioning never pays for it.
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
