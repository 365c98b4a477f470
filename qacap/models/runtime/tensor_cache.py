"""Tensors that are slow to compute, kept on disk. Deleting the cache loses only time."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from qacap.files import write_atomically

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """The folder for everything that qacap can compute again."""
    return Path(os.environ.get("QACAP_CACHE") or user_cache_path("qacap"))


def cached_tensors(key: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Read tensors, or compute and keep them. `key` is a path that changes when they would."""
    file = cache_folder() / f"{key}.safetensors"
    with suppress(OSError, SafetensorError):
        return load(file.read_bytes())
    tensors = {name: tensor.cpu().contiguous() for name, tensor in compute().items()}
    try:
        write_atomically(file, save(tensors))
    except OSError as error:
        _warn_once(error.strerror)
    return tensors


@cache
def _warn_once(reason: str) -> None:
    log.warning("Cannot write to the cache (%s), so work is repeated. Set QACAP_CACHE.", reason)
