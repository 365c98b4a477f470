"""AoANet's encoder, in which each region is refined by the others (section 3.2)."""

import torch
from torch import Tensor, nn

from qacap.models.aoanet.attention import AttentionOnAttention
from qacap.models.aoanet.settings import AoaSettings
from qacap.models.regions import REGIONS
from qacap.models.siglip import WIDTH


class Refiner(nn.Module):
    """Pre-norm layers with no feed-forward block."""

    def __init__(self, settings: AoaSettings) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(REGIONS, WIDTH))
        self.spread = nn.Buffer(torch.ones(WIDTH))
        self.projection = nn.Linear(WIDTH, settings.width)
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in range(settings.layers))
        self.layers = nn.ModuleList(
            AttentionOnAttention(settings, settings.gate_dropout) for _ in self.norms
        )
        self.last_norm = nn.LayerNorm(settings.width)

    def standardise_by(self, features: Tensor) -> None:
        """Most of a SigLIP feature is the same in every photo, which slows learning badly."""
        self.centre.copy_(features.float().mean(dim=0))
        self.spread.copy_((features.float() - self.centre.cpu()).std(dim=(0, 1)).clamp(min=0.01))

    def forward(self, features: Tensor) -> Tensor:
        regions = self.projection((features - self.centre) / self.spread).float()
        for norm, layer in zip(self.norms, self.layers, strict=True):
            assert isinstance(layer, AttentionOnAttention)
            normed = norm(regions)
            regions = regions + layer(normed, layer.memorise(normed))[0]
        refined: Tensor = self.last_norm(regions)
        return refined
