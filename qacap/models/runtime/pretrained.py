"""A pretrained model's files: downloaded once, and read in the form that this machine runs best."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from safetensors import safe_open
from torch import Tensor

from qacap.errors import QacapError
from qacap.models.downloads import watched_download
from qacap.models.runtime import int8, kernels
from qacap.models.runtime.kernels import Linear, passing_gradients
from qacap.models.runtime.precision import Kernel, Runtime
from qacap.models.runtime.tensor_cache import cached_tensors

_WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", _WEIGHTS)

log = logging.getLogger(__name__)


class PretrainedWeights:
    """Reads a Hugging Face model's tensors and linear layers by their names."""

    def __init__(self, repo: str, revision: str, runtime: Runtime) -> None:
        self.runtime = runtime
        self.folder = fetch_pretrained(repo, revision)
        self.config = json.loads((self.folder / "config.json").read_bytes())
        # Not mapped, or the pages that were read would stay in memory.
        self._file: Any = safe_open(self.folder / _WEIGHTS, "pt", backend="pread")

    def tensor(self, *names: str, dtype: torch.dtype = torch.float32) -> Tensor:
        """The named tensors, joined along their rows."""
        parts: list[Tensor] = [self._file.get_tensor(name) for name in names]
        return (torch.cat(parts) if parts[1:] else parts[0]).to(self.runtime.device, dtype)

    def table(self, name: str, dtype: torch.dtype) -> Tensor:
        """Rows to look up. If the file has them as they are wanted, only those used are read."""
        rows: Tensor = safe_open(self.folder / _WEIGHTS, "pt").get_tensor(name)
        return rows.to(self.runtime.device, dtype)

    def float_linear(self, *names: str, bias: bool = True, gelu: bool = False) -> Linear:
        """A layer that is never rounded to 8 bits. Layers that read one input are joined."""
        biases = self._joined(names, "bias", self.runtime.dtype) if bias else None
        linear = self._in_floats(self.runtime.encoder, names, biases, gelu)
        if gelu or self.runtime.encoder == "plain":
            return linear
        return passing_gradients(
            linear, lambda: kernels.packed_linear(self._transposed(names, self.runtime.dtype))
        )

    def encoder_linear(self, *names: str, gelu: bool = False) -> Linear:
        """A layer of a vision encoder, with its bias and, if asked, the GELU that follows it.

        Gradients pass through it unless it includes the GELU.
        """
        if self.runtime.encoder != "int8":
            return self.float_linear(*names, gelu=gelu)
        bias = self._joined(names, "bias", self.runtime.dtype)
        rounded = self._quantized(names, "int8-3", int8.quantize)
        linear = int8.int8_linear(**rounded, bias=bias, gelu=gelu)

        def build_transposed() -> Linear:
            weight = self._transposed(names)
            no_bias = bias.new_zeros(len(weight))
            return int8.int8_linear(**int8.quantize(weight), bias=no_bias, gelu=False)

        return linear if gelu else passing_gradients(linear, build_transposed)

    def decoder_linear(self, *names: str) -> Linear:
        """A layer of a language model in floats. It has no bias."""
        return self._in_floats("packed" if self.runtime.decoder == "packed" else "plain", names)

    def balanced_int8(self, *names: str) -> dict[str, Tensor]:
        """A layer of a language model, rounded for an ONNX graph."""
        return self._quantized(names, "int8-balanced-2", int8.quantize_balanced)

    def _in_floats(
        self, kernel: Kernel, names: Sequence[str], bias: Tensor | None = None, gelu: bool = False
    ) -> Linear:
        weight = self._joined(names, "weight", self.runtime.dtype).flatten(1)
        build = kernels.plain_linear if kernel == "plain" else kernels.packed_linear
        return build(weight, bias, gelu)

    def _quantized(
        self, names: Sequence[str], form: str, quantize: Callable[[Tensor], dict[str, Tensor]]
    ) -> dict[str, Tensor]:
        # A snapshot's folder is named after its commit.
        key = f"{form}/{self.folder.name}/{names[0]}"
        return cached_tensors(key, lambda: quantize(self._joined(names, "weight")), mapped=True)

    def _transposed(self, names: Sequence[str], dtype: torch.dtype = torch.float32) -> Tensor:
        return self._joined(names, "weight", dtype).flatten(1).T.contiguous()

    def _joined(
        self, names: Sequence[str], part: str, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        return self.tensor(*(f"{name}.{part}" for name in names), dtype=dtype)


def fetch_pretrained(repo: str, revision: str) -> Path:
    """Return a model's folder, touching the network only when a file is missing from the cache."""
    try:
        cached = [try_to_load_from_cache(repo, name, revision=revision) for name in FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        log.info("Downloading %s (up to 1 GB). This happens once.", repo)
        with watched_download(repo) as bar:
            files = list(FILES)
            return Path(
                snapshot_download(repo, revision=revision, allow_patterns=files, tqdm_class=bar)
            )
    # The hub's errors for a bad name, no network and a full disk share no base class.
    except Exception as error:
        raise QacapError(
            f"Cannot download the base model {repo} ({type(error).__name__}). On a machine with a "
            f"network, run: hf download {repo} {' '.join(FILES)} --revision {revision} "
            f"--cache-dir models. Then copy what is in models/ to {constants.HF_HUB_CACHE}"
        ) from error
