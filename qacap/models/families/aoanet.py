"""AoANet (Huang et al. 2019, section 3): a refiner and an LSTM, with attention on attention."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn.functional import glu

from qacap.context import ContextExcerpt
from qacap.models.families.recurrent import (
    BeamSearch,
    Dropout,
    Memory,
    RegionProjection,
    Start,
    State,
    WordDecoder,
    WordNetwork,
    WordSettings,
)
from qacap.models.runtime.precision import Runtime


class AoaSettings(WordSettings):
    """The defaults are those of Huang et al. (2019)."""

    width: int = Field(1024, ge=1, le=4096)
    layers: int = Field(6, ge=0, le=48)
    heads: int = Field(8, ge=1)
    attention_dropout: float = Field(0.1, ge=0, le=0.9)
    gate_dropout: float = Field(0.3, ge=0, le=0.9)
    decoder_dropout: float = Field(0.5, ge=0, le=0.9)

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class AttentionOnAttention(nn.Module):
    """Attends, then lets through only as much of the result as is relevant to the query."""

    def __init__(self, settings: AoaSettings, gate_dropout: float) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.query = nn.Linear(width, width)
        self.keys_and_values = nn.Linear(width, 2 * width)
        self.gate = nn.Linear(2 * width, 2 * width)
        self.attention_dropout = Dropout(settings.attention_dropout)
        self.gate_dropout = Dropout(gate_dropout)

    def memorise(self, regions: Tensor) -> tuple[Tensor, Tensor]:
        """(photos, regions, width) in; keys and values out: (photos, heads, regions, head size)."""
        keys, values = self.keys_and_values(regions).chunk(2, dim=-1)
        keys = self._by_head(keys)
        return keys * keys.shape[-1] ** -0.5, self._by_head(values)

    def forward(self, queries: Tensor, memory: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        """(photos, queries, width) in and out, with attention (photos, heads, queries, regions)."""
        keys, values = memory
        attention = (self._by_head(self.query(queries)) @ keys.mT).softmax(-1)
        attended = (self.attention_dropout(attention) @ values).transpose(1, 2).flatten(2)
        both = torch.cat([attended, queries.to(attended.dtype)], dim=-1)
        return glu(self.gate(self.gate_dropout(both))), attention

    def _by_head(self, vectors: Tensor) -> Tensor:
        return torch.unflatten(vectors, -1, (self.heads, -1)).transpose(1, 2).contiguous()


class Refiner(RegionProjection):
    """Each region is refined by the others, in pre-norm layers with no feed-forward block."""

    def __init__(self, settings: AoaSettings) -> None:
        super().__init__(settings.width)
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in range(settings.layers))
        self.layers = nn.ModuleList(
            AttentionOnAttention(settings, settings.gate_dropout) for _ in self.norms
        )
        self.last_norm = nn.LayerNorm(settings.width)

    def forward(self, features: Tensor) -> Tensor:
        """(photos, regions, 768) in, (photos, regions, width) out."""
        regions = self.project(features)
        for norm, layer in zip(self.norms, self.layers, strict=True):
            assert isinstance(layer, AttentionOnAttention)
            normed = norm(regions)
            regions = regions + layer(normed, layer.memorise(normed))[0]
        refined: Tensor = self.last_norm(regions)
        return refined


class AoaDecoder(WordDecoder):
    def __init__(self, settings: AoaSettings, words: int) -> None:
        super().__init__()
        width = settings.width
        self.embedding = nn.Embedding(words, width)
        self.lstm = nn.LSTMCell(2 * width, width)
        self.query_norm = nn.LayerNorm(width)
        self.attention = AttentionOnAttention(settings, gate_dropout=0)
        self.output = nn.Linear(width, words)
        self.dropout = Dropout(settings.decoder_dropout)

    def start(self, regions: Tensor, rows: int) -> Start:
        zeros = regions.new_zeros(len(regions), rows, regions.shape[-1])
        memory = regions.mean(dim=1, keepdim=True), *self.attention.memorise(regions)
        return memory, (zeros, zeros, zeros)

    def step(self, memory: Memory, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        (summary, keys, values), (hidden, cell, attended) = memory, state
        inputs = torch.cat([embedded, summary + self.dropout(attended)], dim=-1)
        flat = self.lstm(inputs.flatten(0, 1), (hidden.flatten(0, 1), cell.flatten(0, 1)))
        hidden, cell = (each.view(cell.shape) for each in flat)
        attended, attention = self.attention(self.query_norm(hidden), (keys, values))
        return (hidden, cell, attended), attention.mean(dim=1)


class AoaNetwork(WordNetwork):
    settings_type = AoaSettings
    settings: AoaSettings
    _decoder: AoaDecoder

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        self._encoder = Refiner(self.settings)
        self._decoder = AoaDecoder(self.settings, len(self._vocabulary.words))
        self._search = BeamSearch(self.settings.max_words)
        parts = {"refiner": self._encoder, "decoder": self._decoder}
        self.weights = nn.ModuleDict(parts).to(runtime.device)

    def _start(
        self, features: Tensor, readings: Sequence[ContextExcerpt], rows: int
    ) -> tuple[Tensor, Start]:
        regions = self._encoder(features)
        return regions, self._decoder.start(regions, rows)
