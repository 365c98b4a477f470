"""Yan's model, which fuses a photo's regions and its context's words into one sequence."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

from qacap.context import ContextExcerpt, first_words
from qacap.models.encoders import minilm
from qacap.models.encoders.siglip_regions import REGIONS
from qacap.models.families.recurrent import (
    UNKNOWN,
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


class GruSettings(WordSettings):
    """The defaults are those of Yan's paper."""

    width: int = Field(256, ge=1, le=4096)
    encoder_dropout: float = Field(0.25, ge=0, le=0.9)
    decoder_dropout: float = Field(0, ge=0, le=0.9)
    # 0 is the image-only model.
    context_words: int = Field(19, ge=0, le=128)
    # Not in the paper: at each step, the context's own words get a learnt bonus.
    pointer: bool = False
    beam: int = Field(3, ge=1, le=32)
    brevity: int = Field(10, ge=0, le=128)
    max_words: int = Field(24, ge=1, le=128)


class Fusion(RegionProjection):
    def __init__(self, settings: GruSettings) -> None:
        super().__init__(settings.width)
        self.text_projection = nn.Linear(minilm.WIDTH, settings.width)
        self.dropout = Dropout(settings.encoder_dropout)

    def forward(
        self, features: Tensor, readings: Sequence[ContextExcerpt]
    ) -> tuple[Tensor, Tensor]:
        """Give (photos, regions + words, width), and which of those places are padding."""
        words = minilm.word_vectors([each.words for each in readings])
        text = self.text_projection(words.to(features.device)).float()
        fused = self.dropout(torch.cat([self.project(features), text], dim=1).relu())
        lengths = torch.tensor([REGIONS + len(each.words) for each in readings])
        return fused, (torch.arange(fused.shape[1]) >= lengths[:, None]).to(features.device)


class GruDecoder(WordDecoder):
    """A GRU with Bahdanau's additive attention over regions and context words alike."""

    def __init__(self, settings: GruSettings, words: int) -> None:
        super().__init__()
        width, narrow = settings.width, max(1, settings.width // 4)
        self.embedding = nn.Embedding(words, width)
        self.key, self.query = nn.Linear(width, narrow), nn.Linear(width, narrow, bias=False)
        self.score = nn.Linear(narrow, 1, bias=False)
        self.gru = nn.GRUCell(2 * width, width)
        self.mix = nn.Linear(2 * width, width)
        self.output = nn.Linear(width, words)
        self.dropout = Dropout(settings.decoder_dropout)
        self.pointer = nn.Linear(width, width) if settings.pointer else None

    def start(self, fused: Tensor, padding: Tensor, numbers: Tensor, rows: int) -> Start:
        """`numbers` are the context's words in the vocabulary: (photos, words)."""
        zeros = fused.new_zeros(len(fused), rows, fused.shape[-1])
        return (fused, self.key(fused)[:, None], padding[:, None], numbers[:, None]), (zeros, zeros)

    def step(self, memory: Memory, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        (fused, keys, padding, numbers), (hidden, _) = memory, state
        # (photos, rows, places), where a row is one caption or beam, and a place a region or word
        scores = self.score((keys + self.query(hidden)[:, :, None]).tanh())[..., 0]
        attention = scores.float().masked_fill(padding, -torch.inf).softmax(-1)
        attended = (attention @ fused).float()  # (photos, rows, width)
        inputs = torch.cat([attended, embedded], dim=-1)
        hidden = self.gru(inputs.flatten(0, 1), hidden.flatten(0, 1)).view(hidden.shape).float()
        predicting = self.mix(torch.cat([hidden, attended], dim=-1))
        if self.pointer:
            matches = self.pointer(hidden) @ fused[:, REGIONS:].mT * hidden.shape[-1] ** -0.5
            matches = matches.masked_fill(numbers == UNKNOWN, 0)
            bonuses = matches.new_zeros(*hidden.shape[:2], self.output.out_features)
            bonuses = bonuses.scatter_add(-1, numbers.expand_as(matches), matches)
            predicting = torch.cat([predicting, bonuses], dim=-1)
        return (hidden, predicting), attention

    def logits(self, predicting: Tensor) -> Tensor:
        """With a pointer, `predicting` ends with a bonus for each word of the vocabulary."""
        width = self.output.in_features
        logits = super().logits(predicting[..., :width])
        return logits + predicting[..., width:] if self.pointer else logits


class GruNetwork(WordNetwork):
    """A GRU that attends to a photo's regions and to the words of its context."""

    settings_type = GruSettings
    settings: GruSettings
    _decoder: GruDecoder

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        chosen = self.settings
        self.reads_context = chosen.context_words > 0
        self._encoder = Fusion(chosen)
        self._decoder = GruDecoder(chosen, len(self._vocabulary.words))
        self._search = BeamSearch(chosen.max_words, chosen.brevity, block_repeats=True)
        parts = {"fusion": self._encoder, "decoder": self._decoder}
        self.weights = nn.ModuleDict(parts).to(runtime.device)

    def _read(self, context: str) -> ContextExcerpt:
        return first_words(context if self.reads_context else "", self.settings.context_words)

    def _start(
        self, features: Tensor, readings: Sequence[ContextExcerpt], rows: int
    ) -> tuple[Tensor, Start]:
        fused, padding = self._encoder(features, readings)
        numbers = self._numbers(readings).to(fused.device)
        return fused[:, :REGIONS], self._decoder.start(fused, padding, numbers, rows)

    def _numbers(self, readings: Sequence[ContextExcerpt]) -> Tensor:
        """Photos by context words. Padding, a mark and a word's repeats all count as unknown."""
        numbers = torch.full((len(readings), max(len(each.words) for each in readings)), UNKNOWN)
        for row, reading in zip(numbers, readings, strict=True):
            listed = [next(iter(self._vocabulary.numbers(w)), UNKNOWN) for w in reading.words]
            for number in set(listed):
                row[listed.index(number)] = number
        return numbers
