"""The benchmark's speed ratios, with both sides warm, and this machine's floor."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from qacap.compare import Comparer
from qacap.engine import Engine, Request
from qacap.evidence import gathering
from qacap.models.checkpoint import DEFAULT_PAIR, UNTUNED
from qacap.models.encoders.siglip_text import embed_text
from qacap.models.runtime.kernels import packed_linear, plain_linear
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner
from qacap.photos.opening import open_photo
from qacap.reading import PhotoReading
from qacap.ui.shell.pictures import heatmap_uri
from scripts.benchmarks.peers import open_peer_process, seconds_of, time_llama, time_stock

# From the model's shapes: 1,024 patches through 12 layers, and 83 tokens through 32.
_VISION_GFLOP = (2 * 85e6 * 1024 + 12 * 4 * 1024**2 * 768) / 1e9
_PROMPT_GFLOP = 2 * 315e6 * 83 / 1e9
_DECODER_INT8_GB = 0.362
_TYPICAL_TOKENS = 13


def measure_models(files: Sequence[Path], gguf: Path | None) -> dict[str, Any]:
    """Each job is timed right before its peer, since a shared machine's speed drifts."""
    gflops = {dtype: _gflops(plain_linear, dtype) for dtype in (torch.float32, torch.bfloat16)}
    peer_dtype = max(gflops, key=gflops.__getitem__)
    comparer, stock = Comparer(DEFAULT_PAIR), partial(time_stock, peer_dtype)
    seconds: dict[str, float] = defaultdict(float)

    def compare(file: Path) -> None:
        for answer in comparer.compare(open_photo(file)).answers:
            for word in answer.caption.words:
                if word.attention is not None:
                    heatmap_uri(word.attention)

    def batch(models: Sequence[str]) -> None:
        Engine(models).rows(map(Request, files))

    with open_peer_process() as process:

        def peer(job: Callable[..., float], *arguments: object) -> float:
            return process.submit(job, *arguments).result()

        compare(files[0])
        peer(stock, DEFAULT_PAIR, True, files[0])
        for file in files:
            seconds["compare_with_reading"] += _time_afresh(partial(compare, file))
            seconds["compare"] += _time_without_reading(partial(compare, file))
            seconds["peer_compare"] += peer(stock, DEFAULT_PAIR, True, file)
        for job, models in {"batch": DEFAULT_PAIR, "one_model_batch": DEFAULT_PAIR[1:]}.items():
            seconds[job] = _time_without_reading(partial(batch, models))
            seconds[f"peer_{job}"] = sum(peer(stock, models, False, file) for file in files)
        if gguf:
            # llama.cpp has neither the adapters nor the checks, so here qacap has none either.
            base = TrainedCaptioner(UNTUNED)
            peer(time_llama, gguf, files[-1])
            for file in files:
                seconds["one_caption"] += seconds_of(partial(base.caption, file))
                seconds["peer_one_caption"] += peer(time_llama, gguf, file)

    seconds["reading"] = seconds["compare_with_reading"] - seconds["compare"]
    raced = [job for job in seconds if f"peer_{job}" in seconds]
    return (
        {f"{job}_speedup": seconds[f"peer_{job}"] / seconds[job] for job in raced}
        | {f"{job}_s_per_photo": total / len(files) for job, total in seconds.items()}
        | {"photos": len(files), "peer_dtype": str(peer_dtype), "runtime": str(Runtime.best())}
        | _floor()
    )


def _time_afresh(job: Callable[[], object]) -> float:
    """An earlier job wrote the same captions, whose embeddings a new photo would not find."""
    embed_text.cache_clear()
    return seconds_of(job)


def _time_without_reading(job: Callable[[], object]) -> float:
    """The peers read no print. Every other check stays in."""
    with patch.object(gathering, "read_photo", lambda photo: PhotoReading()):
        return _time_afresh(job)


def _floor() -> dict[str, float]:
    """One caption, if sums ran at this CPU's best float rate and weights came at its bandwidth."""
    runtime = Runtime.best()
    gflops = _gflops(plain_linear if runtime.encoder == "plain" else packed_linear, runtime.dtype)
    memory = torch.ones(100_000_000)
    bandwidth = memory.nbytes / 1e9 / min(seconds_of(memory.sum) for _ in range(10))
    return {
        "gflops": gflops,
        "memory_gb_per_s": bandwidth,
        "arithmetic_floor_s": (_VISION_GFLOP + _PROMPT_GFLOP) / gflops,
        "bandwidth_floor_s": _TYPICAL_TOKENS * _DECODER_INT8_GB / bandwidth,
    }


def _gflops(linear: Callable[..., Any], dtype: torch.dtype) -> float:
    inputs, weight = torch.randn(1024, 768).to(dtype), torch.randn(3072, 768).to(dtype)
    multiply = partial(linear(weight), inputs)
    return 2 * 1024 * 768 * 3072 / 1e9 / min(seconds_of(multiply) for _ in range(10))
