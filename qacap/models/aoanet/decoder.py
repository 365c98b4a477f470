"""AoANet's LSTM decoder (section 3.3)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from qacap.models.aoanet.attention import AttentionOnAttention, Dropout
from qacap.models.aoanet.settings import AoaSettings


class Seen(NamedTuple):
    summary: Tensor
    memory: tuple[Tensor, Tensor]


class State(NamedTuple):
    """Each is photos by rows by width. A photo's rows are its captions, or its beams."""

    hidden: Tensor
    cell: Tensor
    context: Tensor


class Decoder(nn.Module):
    def __init__(self, settings: AoaSettings, words: int) -> None:
        super().__init__()
        width = settings.width
        self.embedding = nn.Embedding(words, width)
        self.lstm = nn.LSTMCell(2 * width, width)
        self.query_norm = nn.LayerNorm(width)
        self.attention = AttentionOnAttention(settings, gate_dropout=0)
        self.output = nn.Linear(width, words)
        self.dropout = Dropout(settings.decoder_dropout)

    def start(self, regions: Tensor, rows: int) -> tuple[Seen, State]:
        zeros = regions.new_zeros(len(regions), rows, regions.shape[-1])
        seen = Seen(regions.mean(dim=1, keepdim=True), self.attention.memorise(regions))
        return seen, State(zeros, zeros, zeros)

    def step(self, seen: Seen, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        """Read one word in each row. Also gives the attention that chooses the next."""
        inputs = torch.cat([embedded, seen.summary + self.dropout(state.context)], dim=-1)
        hidden, cell = (
            each.view(state.hidden.shape)
            for each in self.lstm(
                inputs.flatten(0, 1), (state.hidden.flatten(0, 1), state.cell.flatten(0, 1))
            )
        )
        context, attention = self.attention(self.query_norm(hidden), seen.memory)
        return State(hidden, cell, context), attention

    def embed(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.embedding(words))
        return embedded

    def logits(self, contexts: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dropout(contexts))
        return logits.float()
