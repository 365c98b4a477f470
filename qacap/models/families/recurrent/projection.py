"""The first layer over SigLIP's regions."""

import torch
from torch import Tensor, nn

from qacap.models.encoders.siglip import WIDTH
from qacap.models.encoders.siglip_regions import REGIONS


class RegionProjection(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(REGIONS, WIDTH))
        self.spread = nn.Buffer(torch.ones(WIDTH))
        self.projection = nn.Linear(WIDTH, width)

    def standardise_by(self, features: Tensor) -> None:
        """Most of a SigLIP feature is the same in every photo, which slows learning badly."""
        self.centre.copy_(features.float().mean(dim=0))
        self.spread.copy_((features.float() - self.centre.cpu()).std(dim=(0, 1)).clamp(min=0.01))

    def project(self, features: Tensor) -> Tensor:
        """(photos, regions, 768) in, (photos, regions, width) out."""
        regions: Tensor = self.projection((features - self.centre) / self.spread)
        return regions.float()
