"""An addition to the paper: a small network that moves noisy features towards clean ones."""

import torch
from torch import Tensor, nn


class Restorer(nn.Module):
    """Corrects each cell from itself and the photo's mean. It starts as no change at all."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.centre, self.spread = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(1))
        self.up, self.down = nn.Linear(2 * width, hidden), nn.Linear(hidden, width, bias=False)
        nn.init.zeros_(self.down.weight)

    def standardise_by(self, features: Tensor) -> None:
        self.centre.copy_(features.float().mean(dim=(0, 1)))
        self.spread.fill_(features.float().std().item())

    def forward(self, features: Tensor) -> Tensor:
        features = features.to(self.centre)
        cells = (features - self.centre) / self.spread
        both = torch.cat([cells, cells.mean(dim=1, keepdim=True).expand_as(cells)], dim=-1)
        correction: Tensor = self.down(nn.functional.gelu(self.up(both)))
        return features + self.spread * correction
