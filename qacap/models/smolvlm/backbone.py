"""The frozen base model: one copy for every adapter, downloaded once."""

import logging
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from transformers import Idefics3ForConditionalGeneration
from transformers.utils.logging import disable_progress_bar

from qacap.errors import QacapError
from qacap.models.device import best_device, best_dtype
from qacap.models.smolvlm.settings import TILE_SIZE

GRID_SIDE = 8
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# The model's chat template for one unsplit image, before and after the image tokens.
_BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_IMAGE = "<fake_token_around_image>{}<end_of_utterance>\nAssistant:"

log = logging.getLogger(__name__)


class Backbone:
    def __init__(self, folder: Path) -> None:
        self.device = best_device()
        self.dtype = best_dtype(self.device)
        model: Any = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=self.dtype)
        model.to(self.device).eval().requires_grad_(False)
        self.vision, self.connector = model.model.vision_model, model.model.connector
        self.language, self.head = model.model.text_model, model.lm_head
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.end_token: int = self.tokenizer.token_to_id("<end_of_utterance>")
        first_cell = len(self.tokenize(_BEFORE_IMAGE))
        self.image_positions = slice(first_cell, first_cell + GRID_SIDE**2)

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def embed(self, tokens: list[int] | Tensor) -> Tensor:
        embedded: Tensor = self.language.embed_tokens(torch.as_tensor(tokens, device=self.device))
        return embedded

    @torch.no_grad()
    def see(self, photo: Image.Image) -> Tensor:
        """Encode a photo as an 8 by 8 grid of tokens."""
        # Squashed to a square, as the model's own processor does, so the grid covers the photo.
        tile = photo.resize((TILE_SIZE, TILE_SIZE), Image.Resampling.LANCZOS, reducing_gap=3)
        pixels = torch.from_numpy(np.asarray(tile, dtype=np.float32) / 127.5 - 1)
        batch = pixels.permute(2, 0, 1)[None].contiguous().to(self.device, self.dtype)
        features: Tensor = self.connector(self.vision(batch).last_hidden_state)[0]
        return features

    def prompt(self, features: Tensor, instruction: str) -> Tensor:
        """Wrap a batch of encoded photos in the chat template."""
        before, after = (
            self.embed(self.tokenize(text)).expand(len(features), -1, -1)
            for text in (_BEFORE_IMAGE, _AFTER_IMAGE.format(instruction))
        )
        return torch.cat([before, features.to(before), after], dim=1)


_load_lock = threading.Lock()


def load_backbone(repo: str, revision: str) -> Backbone:
    with _load_lock:
        return _load(repo, revision)


@cache
def _load(repo: str, revision: str) -> Backbone:
    folder = _fetch(repo, revision)
    disable_progress_bar()
    return Backbone(folder)


def _fetch(repo: str, revision: str) -> Path:
    """Touch the network only when a file is missing from the cache."""
    cached = [try_to_load_from_cache(repo, name, revision=revision) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    log.info("Downloading %s (1 GB). This happens once.", repo)
    try:
        return Path(snapshot_download(repo, revision=revision, allow_patterns=list(_FILES)))
    # The hub's errors for a bad name, no network and a full disk share no base class.
    except Exception as error:
        raise QacapError(
            f"Cannot download the base model {repo} ({type(error).__name__}). With a network, "
            f"run: hf download {repo} {' '.join(_FILES)} --revision {revision}"
        ) from error
