"""The benchmark's speed ratios, with both sides warm, and this machine's floor."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps

from qacap.batch import caption_files
from qacap.compare import Comparer
from qacap.evidence.text import read_photo
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.runtime.kernels import packed_linear, plain_linear
from qacap.models.runtime.precision import Runtime
from qacap.photos.opening import open_photo
from qacap.ui.shell.pictures import heatmap_uri
from tests.support.stock_model import StockModel

# From the model's shapes: 1,024 patches through 12 layers, and 83 tokens through 32.
_VISION_GFLOP = (2 * 85e6 * 1024 + 12 * 4 * 1024**2 * 768) / 1e9
_PROMPT_GFLOP = 2 * 315e6 * 83 / 1e9
_DECODER_INT8_GB = 0.362
_TYPICAL_TOKENS = 13


def measure_models(files: Sequence[Path]) -> dict[str, Any]:
    gflops = {dtype: _gflops(plain_linear, dtype) for dtype in (torch.float32, torch.bfloat16)}
    peer_dtype = max(gflops, key=gflops.__getitem__)
    peer, comparer = StockModel(DEFAULT_PAIR, peer_dtype, "eager"), Comparer(DEFAULT_PAIR)
    seconds: dict[str, float] = defaultdict(float)

    def peer_inputs(file: Path) -> dict[str, Any]:
        return peer.inputs(DEFAULT_PAIR, ImageOps.exif_transpose(Image.open(file)).convert("RGB"))

    def peer_compare(file: Path) -> None:
        for model, inputs in peer_inputs(file).items():
            peer.generate(model, inputs, attentions=True)

    def compare(file: Path) -> None:
        for answer in comparer.compare(open_photo(file)).answers:
            for word in answer.caption.words:
                if word.attention is not None:
                    heatmap_uri(word.attention)

    def batch(models: Sequence[str]) -> None:
        list(caption_files(map(str, files), models))

    compare(files[0])
    peer_compare(files[0])
    for file in files:
        seconds["compare"] += _time(partial(compare, file))
        seconds["reading"] += _time(partial(read_photo, open_photo(file)))
        seconds["peer_compare"] += _time(partial(peer_compare, file))

    # A folder needs no heatmaps, so the peer gets its faster attention.
    peer.model.set_attn_implementation("sdpa")
    seconds["batch"] = _time(partial(batch, DEFAULT_PAIR))
    for file in files:
        start = time.perf_counter()
        inputs = peer_inputs(file)
        peer.generate(DEFAULT_PAIR[1], inputs[DEFAULT_PAIR[1]], attentions=False)
        seconds["peer_one_model_batch"] += time.perf_counter() - start
        peer.generate(DEFAULT_PAIR[0], inputs[DEFAULT_PAIR[0]], attentions=False)
        seconds["peer_batch"] += time.perf_counter() - start
    seconds["one_model_batch"] = _time(partial(batch, DEFAULT_PAIR[1:]))

    # The peer reads no print, so the reading is a line of its own. Every other check stays in.
    jobs = ("compare", "batch", "one_model_batch")
    for job in jobs:
        seconds[job] -= seconds["reading"]
    return (
        {f"{job}_speedup": seconds[f"peer_{job}"] / seconds[job] for job in jobs}
        | {f"{job}_s_per_photo": total / len(files) for job, total in seconds.items()}
        | {"photos": len(files), "peer_dtype": str(peer_dtype), "runtime": str(Runtime.best())}
        | _floor()
    )


def _floor() -> dict[str, float]:
    """One caption, if sums ran at this CPU's best float rate and weights came at its bandwidth."""
    runtime = Runtime.best()
    gflops = _gflops(plain_linear if runtime.encoder == "plain" else packed_linear, runtime.dtype)
    memory = torch.ones(100_000_000)
    bandwidth = memory.nbytes / 1e9 / min(_time(memory.sum) for _ in range(10))
    return {
        "gflops": gflops,
        "memory_gb_per_s": bandwidth,
        "arithmetic_floor_s": (_VISION_GFLOP + _PROMPT_GFLOP) / gflops,
        "bandwidth_floor_s": _TYPICAL_TOKENS * _DECODER_INT8_GB / bandwidth,
    }


def _gflops(linear: Callable[..., Any], dtype: torch.dtype) -> float:
    inputs, weight = torch.randn(1024, 768).to(dtype), torch.randn(3072, 768).to(dtype)
    multiply = partial(linear(weight), inputs)
    return 2 * 1024 * 768 * 3072 / 1e9 / min(_time(multiply) for _ in range(10))


def _time(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
