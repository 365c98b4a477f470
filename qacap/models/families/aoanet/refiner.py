"""AoANet's encoder, in which each region is refined by the others (section 3.2)."""

from torch import Tensor, nn

from qacap.models.families.aoanet.attention import AttentionOnAttention
from qacap.models.families.aoanet.settings import AoaSettings
from qacap.models.families.recurrent.projection import RegionProjection


class Refiner(RegionProjection):
    """Pre-norm layers with no feed-forward block."""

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
