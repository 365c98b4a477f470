"""Where a model runs, and in which precision."""

import logging
import os
from dataclasses import dataclass
from functools import cache
from typing import Literal

import torch

from qacap.errors import SettingError
from qacap.models.runtime import fast_path

# How frozen matrices are multiplied. In the decoder, gradients flow through "plain" alone.
Kernel = Literal["plain", "packed", "int8", "onnx-int8"]
_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    """A device, a precision, and the kernels of the vision encoder and the language model."""

    device: torch.device
    dtype: torch.dtype
    encoder: Kernel = "plain"
    decoder: Kernel = "plain"

    @classmethod
    def best(cls, training: bool = False) -> "Runtime":
        """Choose the fastest runtime that works here. For `training`, the decoder stays plain."""
        stock = cls.plain()
        device, dtype, has_bf16 = stock.device, stock.dtype, _has_bf16(stock.device)
        if device.type != "cpu" or (dtype == torch.bfloat16 and not has_bf16):
            return stock
        floats: Kernel = "packed" if fast_path.can_pack(dtype) else "plain"
        if _chosen_precision():
            return cls(device, dtype, floats, "plain" if training else floats)
        encoder = _int8_or(floats, dtype)
        return cls(device, dtype, encoder, "plain" if training else "onnx-int8")

    @classmethod
    def plain(cls) -> "Runtime":
        """Choose the device and precision alone, for a model that brings its own layers."""
        device = _best_device()
        natural = torch.bfloat16 if _has_bf16(device) else torch.float32
        return cls(device, _chosen_precision() or natural)

    def __str__(self) -> str:
        return f"{self.encoder_precision} encoder, {self.decoder} decoder"

    @property
    def encoder_precision(self) -> str:
        """All of the runtime that decides a photo's features."""
        return f"{self.device.type} {self.dtype} {self.encoder}"


def _best_device() -> torch.device:
    # Before torch is asked, since a ZeroGPU Space reports a GPU that most code may not touch.
    name = os.environ.get("QACAP_DEVICE", "").lower()
    if name not in ("", "cpu"):
        raise SettingError(f"QACAP_DEVICE must be cpu, or unset to use any GPU, not {name!r}.")
    accelerator = None if name else torch.accelerator.current_accelerator(check_available=True)
    return accelerator or torch.device("cpu")


def _chosen_precision() -> torch.dtype | None:
    name = os.environ.get("QACAP_PRECISION", "").lower()
    if name and name not in _PRECISIONS:
        raise SettingError(f"QACAP_PRECISION must be fp32 or bf16, not {name!r}.")
    return _PRECISIONS.get(name)


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and fast_path.cpu_has_bf16()


def _int8_or(floats: Kernel, dtype: torch.dtype) -> Kernel:
    if fast_path.can_use_int8(dtype):
        return "int8"
    _say_once_that_floats_are_used()
    return floats


@cache
def _say_once_that_floats_are_used() -> None:
    log.warning(
        "torch %s cannot run 8-bit encoders on this computer, so they run in plain float. "
        "That is slower and takes more memory.",
        torch.__version__,
    )
