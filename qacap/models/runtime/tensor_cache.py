"""Tensors that are slow to compute, kept on disk. Deleting the cache loses only time."""

from collections.abc import Callable
from contextlib import suppress

from safetensors import SafetensorError
from safetensors.torch import load, load_file, save
from torch import Tensor

from qacap.models.cache import cache_folder, keep


def cached_tensors(
    key: str, compute: Callable[[], dict[str, Tensor]], mapped: bool = False
) -> dict[str, Tensor]:
    """Read tensors, or compute and keep them. `key` is a path that changes when they would.

    `mapped` saves two copies, but each tensor then holds its whole file in memory.
    """
    file = cache_folder() / f"{key}.safetensors"
    with suppress(OSError, SafetensorError):
        return load_file(file) if mapped else load(file.read_bytes())
    tensors = {name: tensor.cpu().contiguous() for name, tensor in compute().items()}
    keep(file, save(tensors))
    return tensors
