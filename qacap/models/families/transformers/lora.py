"""peft's LoRA on some linear layers of one part of a model."""

import re
from collections.abc import Sequence
from typing import Any

from torch import nn

from qacap.errors import SettingError

_ADAPTER = "default"
# The end of a name such as "encoder.layers.3.mlp.fc1": its block's number and its place there.
_IN_A_BLOCK = re.compile(r"\b(\d+)\.(.+)")


class Lora:
    """Adds an adapter to `part` in place. It starts as no change at all."""

    def __init__(self, part: nn.Module, names: Sequence[str], rank: int, alpha: float) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=alpha, target_modules=names), part)
        self._layers: list[Any] = [part.get_submodule(name) for name in names]
        # In fp32 whatever the model's precision, since small updates vanish in bf16.
        self.weights = nn.ModuleDict(
            {
                _stored_name(name): nn.ModuleDict(
                    {"lora_A": layer.lora_A[_ADAPTER], "lora_B": layer.lora_B[_ADAPTER]}
                )
                for name, layer in zip(names, self._layers, strict=True)
            }
        ).float()

    def set_strength(self, strength: float) -> None:
        """Use this share of the learnt update. At 0, the model is as it was published."""
        for layer in self._layers:
            layer.set_scale(_ADAPTER, strength)


def linear_layers(part: nn.Module, first_block: int = 0) -> list[str]:
    """Name the linear layers in the numbered blocks of a transformer."""
    names = {
        _stored_name(name): name
        for name, module in part.named_modules()
        if isinstance(module, nn.Linear)
        and (place := _IN_A_BLOCK.search(name))
        and int(place[1]) >= first_block
    }
    return list(names.values())


def chosen_layers(part: nn.Module, kinds: Sequence[str], first_block: int) -> list[str]:
    """Name the linear layers of these kinds, such as `q_proj`, or say which kinds there are."""
    names = linear_layers(part, first_block)
    if not names:
        raise SettingError(f"The language model has no layer {first_block}. Lower first_layer.")
    known = dict.fromkeys(name.rpartition(".")[2] for name in names)
    if unknown := [kind for kind in kinds if kind not in known]:
        raise SettingError(
            f"The language model has no {unknown[0]}. "
            f"Choose target_modules from: {', '.join(known)}."
        )
    return [name for name in names if name.rpartition(".")[2] in kinds]


def _stored_name(name: str) -> str:
    """From the block's number on, since releases of transformers rename what comes before it."""
    return re.sub(r"^.*?\b(?=\d+\.)", "", name, count=1).replace(".", "-")
