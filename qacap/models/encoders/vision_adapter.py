"""LoRA for SigLIP's layers, kept apart from the frozen weights so that models can share those."""

import torch
from torch import Tensor, nn


class LowRankUpdate(nn.Module):
    """A learnt change to one frozen matrix. It starts as no change. Weights keep peft's names."""

    def __init__(self, inputs: int, rank: int, outputs: int) -> None:
        super().__init__()
        self.lora_A = nn.Linear(inputs, rank, bias=False)
        self.lora_B = nn.Linear(rank, outputs, bias=False)
        nn.init.zeros_(self.lora_B.weight)

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Add the change to `outputs`, which the frozen matrix made of `inputs`."""
        down, up = (half.weight.T.to(outputs.dtype) for half in (self.lora_A, self.lora_B))
        narrow = inputs.flatten(end_dim=-2).to(outputs.dtype) @ down  # (tokens, rank)
        rows = outputs.flatten(end_dim=-2)
        add = rows.addmm if torch.is_grad_enabled() else rows.addmm_
        return add(narrow, up).view_as(outputs)


class VisionAdapter(nn.ModuleList):
    """For each layer, an update to each of its four matrices."""

    def __init__(self, layers: int, width: int, rank: int) -> None:
        shapes = {"qkv": (1, 3), "out_proj": (1, 1), "fc1": (1, 4), "fc2": (4, 1)}
        super().__init__(
            nn.ModuleDict(
                {
                    name: LowRankUpdate(inputs * width, rank, outputs * width)
                    for name, (inputs, outputs) in shapes.items()
                }
            )
            for _ in range(layers)
        )
