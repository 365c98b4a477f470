"""The model's vision encoder and projector, run apart from its language model."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from qacap.errors import QacapError
from qacap.models.adaptable_encoder import AdaptableEncoder, EncodedTiles, TurnClassifier
from qacap.models.families.transformers.lora import Lora, linear_layers
from qacap.models.families.transformers.settings import TransformersSettings
from qacap.models.huggingface.model import ImageToTextModel

_USUAL_OUTPUTS = {"last_hidden_state", "pooler_output", "hidden_states", "attentions"}
_NOT_TRAINABLE = (
    "its photo does not reach the language model as image tokens alone, as in LLaVA, SmolVLM, "
    "Qwen2-VL and PaliGemma. It can still be used untrained, with hf:."
)


class ImageTokens:
    """Computes a tile's image tokens, and later stands in for its pixels with them."""

    def __init__(self, model: ImageToTextModel, tile_size: int) -> None:
        takes_tokens = "mm_encoder_outputs" in _arguments(model.module.forward)
        if model.module.config.is_encoder_decoder or not takes_tokens:
            raise QacapError(_NOT_TRAINABLE)
        self._model, self._blank = model, Image.new("RGB", (tile_size, tile_size))
        # Every tile has one size, so all but its pixels is the same for every photo.
        inputs = model.inputs(self._blank)
        self._prompt = {name: inputs[name] for name in inputs if not name.startswith("pixel_")}
        # Some models want their image tokens as one tensor, and others as a list.
        self._wants_list: bool | None = None

    def __call__(self, tiles: Tensor) -> EncodedTiles:
        """Encode (photos, size, size, 3) bytes."""
        output = self._run([Image.fromarray(tile) for tile in tiles.cpu().numpy()])
        patches, tokens = output.last_hidden_state, torch.stack(list(output.pooler_output))
        return EncodedTiles(
            patches.reshape(len(tiles), -1, patches.shape[-1]),  # (photos, patches, width)
            tokens.reshape(len(tiles), -1, tokens.shape[-1]),  # (photos, image tokens, width)
        )

    def prompt_inputs(self, features: Tensor) -> dict[str, Any]:
        """The model's inputs, with one row for each of (rows, image tokens, width)."""
        from transformers.modeling_outputs import BaseModelOutputWithPooling

        if self._wants_list is None:  # so far, every photo's features came from the cache
            with torch.no_grad():
                self._run([self._blank])
        features = features.to(self._model.module.device, self._model.module.dtype)
        tokens = list(features) if self._wants_list else features
        encoded = {"image": BaseModelOutputWithPooling(pooler_output=tokens)}
        rows = {name: torch.cat([row] * len(features)) for name, row in self._prompt.items()}
        return rows | {"mm_encoder_outputs": encoded}

    def _run(self, tiles: Sequence[Image.Image]) -> Any:
        each, encode = list(map(self._model.inputs, tiles)), self._model.module.get_image_features
        names = each[0].keys() & _arguments(encode)
        batch = {name: torch.cat([inputs[name] for inputs in each]) for name in names}
        output = encode(**batch, return_dict=True)
        if output.keys() - _USUAL_OUTPUTS:
            raise QacapError(f"Cannot adapt this model: {_NOT_TRAINABLE}")
        self._wants_list = not torch.is_tensor(output.pooler_output)
        return output


class LoraVision(AdaptableEncoder):
    """LoRA on every linear layer in the vision encoder's blocks."""

    def __init__(
        self, model: ImageToTextModel, encode: ImageTokens, settings: TransformersSettings
    ) -> None:
        tower, rank = model.module.get_encoder("image"), settings.vision_rank
        if tower is model.module:  # which is how transformers says that it found none
            raise QacapError("its vision encoder cannot be found. Leave out vision_rank.")
        layers = linear_layers(tower)
        width = tower.get_submodule(layers[0]).in_features
        self._lora, self._encode = Lora(tower, layers, rank, alpha=rank), encode
        self._turn = TurnClassifier(width).to(model.module.device)
        self.weights = nn.ModuleDict({"layers": self._lora.weights, "turn": self._turn})
        self.tile_size = settings.tile_size
        self.brightens, self.turns_upright = settings.brighten, settings.turn_upright

    def frozen(self, tiles: Tensor) -> EncodedTiles:
        self._lora.set_strength(0)
        try:
            return self._encode(tiles)
        finally:
            self._lora.set_strength(1)

    def adapted(self, tiles: Tensor) -> EncodedTiles:
        encoded = self._encode(tiles)
        return self._turn.with_logits(encoded) if self.turns_upright else encoded


def _arguments(function: Any) -> set[str]:
    return set(inspect.signature(function).parameters)
