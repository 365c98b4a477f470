"""Where a model runs, and in which precision."""

import os
from dataclasses import dataclass
from typing import Literal

import torch

from qacap.errors import SettingError

# How frozen matrices are multiplied. Gradients flow through "plain" alone.
Kernel = Literal["plain", "packed", "int8"]
_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    encoder: Kernel = "plain"
    decoder: Kernel = "plain"

    @classmethod
    def best(cls, training: bool = False) -> "Runtime":
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        chosen = os.environ.get("QACAP_PRECISION", "").lower()
        if chosen and chosen not in _PRECISIONS:
            raise SettingError(f"QACAP_PRECISION must be fp32 or bf16, not {chosen!r}.")
        bf16 = _has_bf16(device)
        dtype = _PRECISIONS[chosen or ("bf16" if bf16 else "fp32")]
        x86 = device.type == "cpu" and _processor_has("avx2")
        if not x86 or (chosen == "bf16" and not bf16):
            return cls(device, dtype)
        encoder: Kernel = "packed" if chosen or bf16 else "int8"
        decoder: Kernel = "plain" if training else "packed" if chosen else "int8"
        return cls(device, dtype, encoder, decoder)

    def __str__(self) -> str:
        return f"{self.encoder_precision} encoder, {self.decoder} decoder"

    @property
    def encoder_precision(self) -> str:
        return f"{self.device.type} {self.dtype} {self.encoder}"


def _has_bf16(device: torch.device) -> bool:
    """Only the hardware's own counts: emulated, bf16 is many times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # The second check obeys ONEDNN_MAX_CPU_ISA, with which a benchmark turns bf16 off.
    return (
        device.type == "cpu"
        and _processor_has("avx512_bf16")
        and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def _processor_has(feature: str) -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get(feature))
