"""all-MiniLM-L6-v2 (Reimers and Gurevych), whose vectors are close when sentences mean the same."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize

from qacap.models.huggingface.loading import quiet_loading
from qacap.models.runtime.pretrained import fetch_pretrained

REPO = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WIDTH = 384


@lru_cache(maxsize=50_000)
def sentence_vector(sentence: str) -> Tensor:
    """Embed a sentence as a unit vector: (384,)."""
    hidden, _ = _encode(sentence.split())
    return normalize(hidden.mean(dim=0), dim=0)


@lru_cache(maxsize=2_000)
@torch.inference_mode(False)  # what is remembered from captioning may later be trained on
def word_vectors(words: tuple[str, ...]) -> Tensor:
    """Embed each word as it is meant in this sentence, as the mean of its tokens: (words, 384)."""
    if not words:
        return torch.zeros(0, WIDTH)
    with torch.autocast("cpu", enabled=False):  # captioning cannot use vectors remembered in bf16
        hidden, word_numbers = _encode(words)
        in_word = torch.tensor([[n == at for n in word_numbers] for at in range(len(words))])
        return normalize(in_word.float(), p=1) @ hidden


def _encode(words: Sequence[str]) -> tuple[Tensor, list[int | None]]:
    """A vector for each token, (tokens, 384), and the number of the word that it is part of."""
    tokenizer, model = _load()
    encoding = tokenizer.encode(list(words), is_pretokenized=True)
    return model(torch.tensor([encoding.ids])).last_hidden_state[0], encoding.word_ids


@cache
@torch.inference_mode(False)
def _load() -> tuple[Tokenizer, Any]:
    folder = fetch_pretrained(REPO, REVISION)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    # This can happen in the middle of a seeded training step, whose draws it must not change.
    with torch.random.fork_rng(devices=[]), quiet_loading():
        from transformers import BertModel  # takes seconds, so it waits until it is needed

        # In full precision, so that a caption is right or wrong on every machine alike.
        model = BertModel.from_pretrained(folder, dtype=torch.float32)
    return tokenizer, model.requires_grad_(False)
