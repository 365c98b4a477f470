"""A GRU with Bahdanau's additive attention over patches and context words alike."""

import torch
from torch import Tensor, nn

from qacap.models.families.context_gru.settings import GruSettings
from qacap.models.families.recurrent.decoder import Memory, Start, State, WordDecoder
from qacap.models.families.recurrent.dropout import Dropout


class GruDecoder(WordDecoder):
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

    def start(self, fused: Tensor, padding: Tensor, rows: int) -> Start:
        zeros = fused.new_zeros(len(fused), rows, fused.shape[-1])
        return (fused, self.key(fused)[:, None], padding[:, None]), (zeros, zeros)

    def step(self, memory: Memory, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        (fused, keys, padding), (hidden, _) = memory, state
        # (photos, rows, places), where a row is one caption or beam, and a place a region or word
        scores = self.score((keys + self.query(hidden)[:, :, None]).tanh())[..., 0]
        attention = scores.float().masked_fill(padding, -torch.inf).softmax(-1)
        attended = (attention @ fused).float()  # (photos, rows, width)
        inputs = torch.cat([attended, embedded], dim=-1)
        hidden = self.gru(inputs.flatten(0, 1), hidden.flatten(0, 1)).view(hidden.shape).float()
        return (hidden, self.mix(torch.cat([hidden, attended], dim=-1))), attention
