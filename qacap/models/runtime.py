"""Where a model runs, and in which precision."""

import os
from dataclasses import dataclass

import torch

from qacap.errors import SettingError

_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    packed: bool = False  # encoder weights laid out for oneDNN
    int8: bool = False  # 8-bit decoder weights, through which no gradient flows

    @classmethod
    def best(cls, training: bool = False) -> "Runtime":
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        if plain := os.environ.get("QACAP_PRECISION", "").lower():
            if plain not in _PRECISIONS:
                raise SettingError(f"QACAP_PRECISION must be fp32 or bf16, not {plain!r}.")
            return cls(device, _PRECISIONS[plain])
        x86 = device.type == "cpu" and _processor_has("avx2")
        dtype = torch.bfloat16 if _has_bf16(device) else torch.float32
        return cls(device, dtype, packed=x86, int8=x86 and not training)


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
