"""Image patches and context words, projected into one sequence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from qacap.context import ContextExcerpt
from qacap.models.encoders import minilm
from qacap.models.encoders.siglip_regions import REGIONS
from qacap.models.families.context_gru.settings import GruSettings
from qacap.models.families.recurrent.dropout import Dropout
from qacap.models.families.recurrent.projection import RegionProjection


class Fusion(RegionProjection):
    def __init__(self, settings: GruSettings) -> None:
        super().__init__(settings.width)
        self.text_projection = nn.Linear(minilm.WIDTH, settings.width)
        self.dropout = Dropout(settings.encoder_dropout)

    def forward(
        self, features: Tensor, readings: Sequence[ContextExcerpt]
    ) -> tuple[Tensor, Tensor]:
        """Give (photos, regions + words, width), and which of those places are padding."""
        words = pad_sequence([minilm.word_vectors(each.words) for each in readings], True)
        text = self.text_projection(words.to(features.device)).float()
        fused = self.dropout(torch.cat([self.project(features), text], dim=1).relu())
        lengths = torch.tensor([REGIONS + len(each.words) for each in readings])
        return fused, (torch.arange(fused.shape[1]) >= lengths[:, None]).to(features.device)
