"""The base model's files: downloaded once, and read in the form that this machine runs best."""

import json
import logging
from pathlib import Path

import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from safetensors import safe_open
from torch import Tensor

from qacap.errors import QacapError
from qacap.models.linear import Linear, int8_linear, packed_linear, plain_linear, quantize
from qacap.models.runtime import Runtime
from qacap.models.tensor_cache import cached_tensors

_FILES = ("config.json", "tokenizer.json", "model.safetensors")

log = logging.getLogger(__name__)


class BaseWeights:
    def __init__(self, repo: str, revision: str, runtime: Runtime) -> None:
        self.runtime = runtime
        self.folder = _fetch(repo, revision)
        self.config = json.loads((self.folder / "config.json").read_bytes())

    def tensor(self, *names: str, dtype: torch.dtype = torch.float32) -> Tensor:
        """The named tensors, joined along their rows."""
        # The file is mapped anew each time, so that its pages do not stay in memory.
        with safe_open(self.folder / "model.safetensors", "pt") as file:
            joined = torch.cat([file.get_tensor(name) for name in names])
        return joined.to(self.runtime.device, dtype)

    def encoder_linear(self, *names: str, bias: bool = True, gelu: bool = False) -> Linear:
        """Several layers that read the same input become one."""
        dtype = self.runtime.dtype
        weight = self.tensor(*(f"{name}.weight" for name in names), dtype=dtype).flatten(1)
        biases = self.tensor(*(f"{name}.bias" for name in names), dtype=dtype) if bias else None
        return (packed_linear if self.runtime.packed else plain_linear)(weight, biases, gelu)

    def decoder_linear(self, *names: str) -> Linear:
        matrices = [f"{name}.weight" for name in names]
        if not self.runtime.int8:
            return plain_linear(self.tensor(*matrices, dtype=self.runtime.dtype))
        # A snapshot's folder is named after its commit.
        key = f"int8-1/{self.folder.name}/{names[0]}"
        return int8_linear(**cached_tensors(key, lambda: quantize(self.tensor(*matrices))))


def _fetch(repo: str, revision: str) -> Path:
    """Touch the network only when a file is missing from the cache."""
    try:
        cached = [try_to_load_from_cache(repo, name, revision=revision) for name in _FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        log.info("Downloading %s (1 GB). This happens once.", repo)
        return Path(snapshot_download(repo, revision=revision, allow_patterns=list(_FILES)))
    # The hub's errors for a bad name, no network and a full disk share no base class.
    except Exception as error:
        raise QacapError(
            f"Cannot download the base model {repo} ({type(error).__name__}). With a network, "
            f"run: hf download {repo} {' '.join(_FILES)} --revision {revision}"
        ) from error
