"""Tensors that are slow to compute, kept on disk. Deleting the cache loses only time."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from qacap.files import write_atomically


def cached_tensors(key: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """`key` is a relative path that changes whenever the result would."""
    file = Path(os.environ.get("QACAP_CACHE") or user_cache_path("qacap"), f"{key}.safetensors")
    with suppress(OSError, SafetensorError):
        return load(file.read_bytes())
    tensors = {name: tensor.cpu().contiguous() for name, tensor in compute().items()}
    with suppress(OSError):
        write_atomically(file, save(tensors))
    return tensors
