"""Attention on attention (Huang et al. 2019, section 3.1)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import glu

from qacap.models.families.aoanet.settings import AoaSettings
from qacap.models.families.recurrent.dropout import Dropout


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
