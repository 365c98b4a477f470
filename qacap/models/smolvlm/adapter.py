"""LoRA on the language model's attention, kept apart from the frozen weights.

peft switches adapters by changing the shared model. Here an adapter is an argument, so that
several run in one batch and no thread can be given another's. Weights keep peft's names.
"""

from typing import Any, cast

from torch import Tensor, nn
from torch.nn.functional import linear

from qacap.models.smolvlm.settings import SmolVlmSettings

PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj")


class Adapter(nn.ModuleDict):
    """Starts as no change at all, which is the untuned base model."""

    def __init__(self, layers: Any, settings: SmolVlmSettings) -> None:
        super().__init__()
        self.first_layer = settings.first_layer
        for index in range(settings.first_layer, len(layers)):
            frozen = layers[index].self_attn
            updates = {name: _LowRank(getattr(frozen, name), settings) for name in PROJECTIONS}
            self[str(index)] = nn.ModuleDict(updates)

    def adapt(self, layer: int, projection: str, inputs: Tensor, frozen_output: Tensor) -> Tensor:
        if layer < self.first_layer:
            return frozen_output
        update: Tensor = cast(nn.ModuleDict, self[str(layer)])[projection](inputs)
        return frozen_output + update


class _LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, settings: SmolVlmSettings) -> None:
        super().__init__()
        self.lora_A = nn.Linear(frozen.in_features, settings.rank, bias=False)
        self.lora_B = nn.Linear(settings.rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.lora_B.weight)
        self.scale = settings.alpha / settings.rank

    def forward(self, inputs: Tensor) -> Tensor:
        narrow = linear(inputs.float(), self.lora_A.weight) * self.scale
        return linear(narrow, self.lora_B.weight).to(inputs.dtype)
