"""Which of the fast CPU kernels this torch can run, found by trying each of them once.

They call private operators, which differ between torch's builds and releases. The build for a Mac
has no oneDNN, for example. An operator must both run and give the right answer.
"""

import logging
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from qacap.models.runtime import int8
from qacap.models.runtime.kernels import Linear, packed_linear, plain_linear

# Rounding stays under 2% on the trial's numbers. A wrong operator is far beyond it.
_TOLERANCE = 0.05

log = logging.getLogger(__name__)


@cache
def can_pack(dtype: torch.dtype) -> bool:
    """Say whether oneDNN's packed weights work in this precision."""

    def packed(weight: Tensor, bias: Tensor, gelu: bool) -> Linear:
        return packed_linear(weight.to(dtype), bias.to(dtype), gelu)

    return _is_right(packed, gelu=False) and _is_right(packed, gelu=True)


@cache
def can_use_int8(dtype: torch.dtype) -> bool:
    """Say whether oneDNN's 8-bit product works between floats of this precision."""

    def rounded(weight: Tensor, bias: Tensor, gelu: bool) -> Linear:
        return int8.int8_linear(**int8.quantize(weight), bias=bias.to(dtype), gelu=gelu)

    return _is_right(rounded, gelu=True)


@cache
def cpu_has_bf16() -> bool:
    """Say whether the processor itself computes in bf16. Emulated, it is far slower than fp32."""
    try:
        # The second check obeys ONEDNN_MAX_CPU_ISA, with which a benchmark turns bf16 off.
        return bool(
            torch.cpu.get_capabilities().get("avx512_bf16")
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
    except (AttributeError, RuntimeError):
        return False


def _is_right(build: Callable[[Tensor, Tensor, bool], Linear], gelu: bool) -> bool:
    # Its own generator, so that a seeded run draws the same whether or not the trial is cached.
    generator, width = torch.Generator().manual_seed(0), int8.ROTATION_BLOCK
    weight, bias, inputs = (
        torch.randn(shape, generator=generator) for shape in ((32, width), (32,), (2, 4, width))
    )
    expected = plain_linear(weight, bias, gelu)(inputs)
    try:
        error = build(weight, bias, gelu)(inputs).float() - expected
    # A missing, changed or unsupported operator can raise nearly anything.
    except Exception:
        log.debug("A fast kernel cannot run.", exc_info=True)
        return False
    return bool(error.norm() < _TOLERANCE * expected.norm())
