"""all-MiniLM-L6-v2 (Reimers and Gurevych), whose vectors are close when sentences mean the same."""

from collections.abc import Sequence
from functools import cache, lru_cache

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize, scaled_dot_product_attention

from qacap.models.encoders.siglip import read_norm
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights

REPO = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WIDTH = 384
_LAYERS, _HEADS, _EPSILON = 6, 12, 1e-12


@lru_cache(maxsize=50_000)
def meaning(sentence: str) -> Tensor:
    """A unit vector."""
    hidden, _ = _load()(sentence.split())
    return normalize(hidden.mean(dim=0), dim=0)


@lru_cache(maxsize=2_000)
@torch.inference_mode(False)  # what is remembered from captioning may later be trained on
def word_vectors(words: tuple[str, ...]) -> Tensor:
    """Each word as it is meant in this sentence: the mean of its pieces."""
    if not words:
        return torch.zeros(0, WIDTH)
    with torch.autocast("cpu", enabled=False):  # captioning cannot use vectors remembered in bf16
        hidden, owners = _load()(words)
        pieces = torch.tensor([[owner == at for owner in owners] for at in range(len(words))])
        return normalize(pieces.float(), p=1) @ hidden


class _SentenceEncoder:
    def __init__(self, weights: PretrainedWeights) -> None:
        self._words, positions, segments = (
            weights.tensor(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        self._positions = positions + segments[0]
        self._norm = read_norm(weights, "embeddings.LayerNorm", _EPSILON)
        self._layers = [_Layer(weights, f"encoder.layer.{at}") for at in range(_LAYERS)]
        self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self._tokenizer.no_padding()

    def __call__(self, words: Sequence[str]) -> tuple[Tensor, list[int | None]]:
        """A vector for each token, and the word that it is part of."""
        encoding = self._tokenizer.encode(list(words), is_pretokenized=True)
        tokens = encoding.ids
        hidden = self._norm(self._words[tokens] + self._positions[: len(tokens)])
        for layer in self._layers:
            hidden = layer(hidden)
        return hidden, encoding.word_ids


class _Layer:
    def __init__(self, weights: PretrainedWeights, name: str) -> None:
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        self._qkv = weights.float_linear(*parts)
        self._output = weights.float_linear(f"{name}.attention.output.dense")
        self._attention_norm = read_norm(weights, f"{name}.attention.output.LayerNorm", _EPSILON)
        self._up = weights.float_linear(f"{name}.intermediate.dense")
        self._down = weights.float_linear(f"{name}.output.dense")
        self._norm = read_norm(weights, f"{name}.output.LayerNorm", _EPSILON)

    def __call__(self, hidden: Tensor) -> Tensor:
        query, keys, values = self._qkv(hidden).unflatten(1, (3, _HEADS, -1)).permute(1, 2, 0, 3)
        attended = scaled_dot_product_attention(query, keys, values).transpose(0, 1).flatten(1)
        hidden = self._attention_norm(hidden + self._output(attended))
        return self._norm(hidden + self._down(torch.nn.functional.gelu(self._up(hidden))))


@cache
def _load() -> _SentenceEncoder:
    # In full precision, so that a caption is right or wrong on every machine alike.
    runtime = Runtime(torch.device("cpu"), torch.float32)
    return _SentenceEncoder(PretrainedWeights(REPO, REVISION, runtime))
