"""The programs that qacap is timed against.

llama.cpp must use all of the processor's instructions, which conda-forge's build does not, so pip
builds one from source. Make two GGUF files of HuggingFaceTB/SmolVLM-500M-Instruct, in the way that
tests/models/test_llama_server.py describes. Give the weights `--outtype q8_0`. Give the projector
`--outtype bf16` if the processor has bf16, and `--outtype f16` if not. Both are faster than 8 bits.

    pip install --no-binary llama-cpp-python llama-cpp-python==0.3.38
    scripts/benchmark --gguf FOLDER
"""

import atexit
import base64
import io
import time
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from rapidocr import RapidOCR
from tokenizers import Tokenizer
from transformers import AutoImageProcessor, AutoModel

from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.encoders.siglip import REPO, REVISION
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.network_settings import TILE_SIZE, SmolVlmSettings
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import fetch_pretrained
from tests.support.stock_model import StockModel


class Stock:
    """The default pair in transformers and peft, and the checks' models as their makers ship them.

    It writes with one beam, where qacap has four, and works out no confidence, flaw or verdict.
    """

    def __init__(self) -> None:
        dtype = Runtime.plain().dtype
        self._pair = StockModel(DEFAULT_PAIR, dtype, "sdpa")
        self._siglip: Any = AutoModel.from_pretrained(REPO, revision=REVISION, dtype=dtype)
        self._pixels: Any = AutoImageProcessor.from_pretrained(REPO, revision=REVISION)
        self._words = Tokenizer.from_file(str(fetch_pretrained(REPO, REVISION) / "tokenizer.json"))
        self._words.enable_padding(length=64, pad_id=1)
        shipped = Path(str(files("rapidocr") / "models"))  # named, so that it downloads none
        kinds = ("Det", "Cls", "Rec")
        paths = {f"{k}.model_path": str(min(shipped.glob(f"*_{k.lower()}_*.onnx"))) for k in kinds}
        self._ocr = RapidOCR(params=paths)

    def caption(self, file: Path, models: Sequence[str] = DEFAULT_PAIR) -> list[str]:
        captions = []
        for model, inputs in self._pair.inputs(models, _open(file)).items():
            tokens = self._pair.generate(model, inputs, attentions=False).sequences[0]
            written = tokens[inputs["input_ids"].shape[1] :]
            captions.append(self._pair.processor.decode(written, skip_special_tokens=True))
        return captions

    @torch.inference_mode()
    def check(self, file: Path, captions: list[str]) -> None:
        self._ocr(photo := _open(file))
        pixels = self._pixels(photo, return_tensors="pt")["pixel_values"].to(self._siglip.dtype)
        tokens = torch.tensor([each.ids[:64] for each in self._words.encode_batch(captions)])
        self._siglip(input_ids=tokens, pixel_values=pixels)

    def time_captions(self, photos: Sequence[Path]) -> float:
        start = time.perf_counter()
        self._captions = {file: self.caption(file) for file in photos}
        self._seconds = time.perf_counter() - start
        return self._seconds

    def time_with_checks(self) -> float:
        """The seconds of the last `time_captions`, and of checking what it wrote."""
        start = time.perf_counter()
        for file, captions in self._captions.items():
            self.check(file, captions)
        return self._seconds + time.perf_counter() - start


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


def load_llama(folder: Path) -> Any:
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
