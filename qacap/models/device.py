"""Where a model runs, and in which precision."""

import os

import torch

from qacap.errors import SettingError

_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """Use bf16 only where the hardware has it: emulated, it is many times slower than fp32."""
    if chosen := os.environ.get("QACAP_PRECISION"):
        if chosen not in _PRECISIONS:
            raise SettingError(f"QACAP_PRECISION must be fp32 or bf16, not {chosen!r}.")
        return _PRECISIONS[chosen]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
