"""AoANet's LSTM decoder (section 3.3)."""

import torch
from torch import Tensor, nn

from qacap.models.families.aoanet.attention import AttentionOnAttention
from qacap.models.families.aoanet.settings import AoaSettings
from qacap.models.families.recurrent.decoder import Memory, Start, State, WordDecoder
from qacap.models.families.recurrent.dropout import Dropout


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
