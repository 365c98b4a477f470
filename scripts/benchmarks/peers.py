"""The programs that qacap is timed against. They run in a process of their own."""

import atexit
import base64
import io
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from PIL import Image, ImageOps

from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.network_settings import TILE_SIZE, SmolVlmSettings
from tests.support.stock_model import StockModel

# GNU OpenMP's own default. qacap's shorter spin would slow the peers down.
_DEFAULT_THREADS = {"GOMP_SPINCOUNT": "300000"}


def open_peer_process() -> ProcessPoolExecutor:
    with patch.dict(os.environ, _DEFAULT_THREADS):
        os.environ.pop("OMP_WAIT_POLICY", None)
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        process.submit(os.getpid).result()
    return process


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def time_stock(dtype: torch.dtype, models: Sequence[str], heatmaps: bool, file: Path) -> float:
    """transformers with peft. Without heatmaps, it gets its faster attention."""
    stock = _load_stock(dtype)
    stock.model.set_attn_implementation("eager" if heatmaps else "sdpa")

    def caption() -> None:
        for model, inputs in stock.inputs(models, _open(file)).items():
            stock.generate(model, inputs, attentions=heatmaps)

    return seconds_of(caption)


def time_llama(folder: Path, file: Path) -> float:
    """llama.cpp with the base model, on one tile."""
    return seconds_of(partial(caption_with_llama, _load_llama(folder), file))


def caption_with_llama(llama: Any, file: Path) -> str:
    tile = io.BytesIO()
    _open(file).resize((TILE_SIZE, TILE_SIZE), reducing_gap=3).save(tile, "bmp")
    address = f"data:image/bmp;base64,{base64.b64encode(tile.getvalue()).decode()}"
    content = [
        {"type": "image_url", "image_url": {"url": address}},
        {"type": "text", "text": SmolVlmSettings().instruction},
    ]
    answer = llama.create_chat_completion(
        [{"role": "user", "content": content}], temperature=0, max_tokens=MAX_TOKENS
    )
    return str(answer["choices"][0]["message"]["content"])


def _open(file: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(file)).convert("RGB")


@cache
def _load_stock(dtype: torch.dtype) -> StockModel:
    return StockModel(DEFAULT_PAIR, dtype, "eager")


@cache
def _load_llama(folder: Path) -> Any:
    from llama_cpp import Llama, mtmd_cpp
    from llama_cpp.llama_chat_format import MTMDChatHandler

    # llama.cpp encodes even a single tile twice, as a slice and as the overview. The slice is
    # the prompt's second chunk, and the chat handler passes over a chunk that is None.
    chunk_at = mtmd_cpp.mtmd_input_chunks_get
    mtmd_cpp.mtmd_input_chunks_get = lambda chunks, at: None if at == 1 else chunk_at(chunks, at)
    (projector,) = folder.glob("mmproj*.gguf")
    (weights,) = set(folder.glob("*.gguf")) - {projector}
    threads = torch.get_num_threads()
    llama = Llama(
        str(weights),
        chat_handler=MTMDChatHandler(str(projector), verbose=False, use_gpu=False),
        n_threads=threads,
        n_threads_batch=threads,
        flash_attn=True,
        verbose=False,
    )
    atexit.register(llama.close)  # or it closes after the files that it needs
    return llama
