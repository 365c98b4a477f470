"""A faster dropout."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Draws eight masks from each random number. torch's own takes a third of a CPU's step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * 256)
        if not (self.training and dropped):
            return input
        draws = input.new_empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: input.numel()].view(input.shape) >= dropped
        return input * kept.view(torch.uint8).to(input.dtype).mul_(256 / (256 - dropped))
