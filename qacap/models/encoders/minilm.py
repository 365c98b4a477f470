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
    (hidden,), _ = _encode([sentence.split()])
    return normalize(hidden.mean(dim=0), dim=0)


def word_vectors(sentences: Sequence[Sequence[str]]) -> Tensor:
    """Embed each word as it is meant in its sentence, as the mean of its tokens.

    The result is (sentences, words, 384), with zeros after the end of a shorter sentence.
    """
    longest = max(map(len, sentences))
    if not longest:
        return torch.zeros(len(sentences), 0, WIDTH)
    with torch.autocast("cpu", enabled=False):  # the same vectors in training as in captioning
        hidden, word_numbers = _encode(sentences)
        in_word = word_numbers[:, None] == torch.arange(longest)[:, None]
        return normalize(in_word.float(), p=1, dim=-1) @ hidden


def _encode(sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
    """A vector for each token, (sentences, tokens, 384), and the number of its word, or -1."""
    tokenizer, model = _load()
    encodings = [tokenizer.encode(list(words), is_pretokenized=True) for words in sentences]
    longest = max(map(len, encodings))
    for each in encodings:
        each.pad(longest)
    tokens = torch.tensor([each.ids for each in encodings])
    mask = torch.tensor([each.attention_mask for each in encodings])
    numbers = [[-1 if at is None else at for at in each.word_ids] for each in encodings]
    return model(tokens, attention_mask=mask).last_hidden_state, torch.tensor(numbers)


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
