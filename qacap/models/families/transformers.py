"""Any Hugging Face vision-language model, adapted with peft. It needs no code of its own."""

import inspect
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from qacap.caption import Caption
from qacap.errors import QacapError, SettingError
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.network_settings import AdapterSettings
from qacap.models.huggingface.loading import HubSource, explained, hash_weights, pinned
from qacap.models.huggingface.model import ImageToTextModel
from qacap.models.network import (
    NO_TARGET,
    AdaptableEncoder,
    EncodedTiles,
    Network,
    Prediction,
    TurnClassifier,
    additions_id,
)
from qacap.models.runtime.precision import Runtime
from qacap.models.tiles import as_tiles
from qacap.models.tokens import as_sentence, without_loops
from qacap.photos.light import brightened

_ADAPTER = "default"
# The end of a name such as "encoder.layers.3.mlp.fc1": its block's number and its place there.
_IN_A_BLOCK = re.compile(r"\b(\d+)\.(.+)")

_USUAL_OUTPUTS = {"last_hidden_state", "pooler_output", "hidden_states", "attentions"}
_NOT_TRAINABLE = (
    "its photo does not reach the language model as image tokens alone, as in LLaVA, SmolVLM, "
    "Qwen2-VL and PaliGemma. It can still be used untrained, with hf:."
)


class TransformersSettings(AdapterSettings):
    backbone: str = Field(min_length=1)
    revision: str = "main"
    # Each photo is squashed to this square, so that all have the same number of image tokens.
    tile_size: int = Field(default=512, ge=16, le=2048)
    # None is the model's usual prompt.
    instruction: str | None = None
    first_layer: int = Field(default=0, ge=0)
    target_modules: tuple[str, ...] = Field(
        default=("q_proj", "k_proj", "v_proj", "o_proj"), min_length=1
    )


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


def _linear_layers(part: nn.Module, first_block: int = 0) -> list[str]:
    """Name the linear layers in the numbered blocks of a transformer."""
    names = {
        _stored_name(name): name
        for name, module in part.named_modules()
        if isinstance(module, nn.Linear)
        and (place := _IN_A_BLOCK.search(name))
        and int(place[1]) >= first_block
    }
    return list(names.values())


def _chosen_layers(part: nn.Module, kinds: Sequence[str], first_block: int) -> list[str]:
    """Name the linear layers of these kinds, such as `q_proj`, or say which kinds there are."""
    names = _linear_layers(part, first_block)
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
        layers = _linear_layers(tower)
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


class TransformersNetwork(Network):
    """Its features are the image tokens that the model's own encoder and projector give."""

    settings: TransformersSettings
    weights: nn.ModuleDict
    decode_batch_size = 1

    @classmethod
    def settings_for(cls, settings: dict[str, Any], captions: Iterable[str]) -> dict[str, Any]:
        """Pin the base model, since an adapter fits only the weights that it was trained on."""
        chosen = TransformersSettings.parse(settings, "network")
        with explained(f"Cannot load {chosen.backbone}"):
            source = pinned(HubSource(chosen.backbone, chosen.revision))
        return settings | {"backbone": source.repo, "revision": source.revision}

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = TransformersSettings.parse(settings, "network")
        source = HubSource(chosen.backbone, chosen.revision)
        with explained(f"Cannot adapt {chosen.backbone}"):
            self._model = model = ImageToTextModel(source, chosen.instruction, runtime)
            self._image_tokens = ImageTokens(model, chosen.tile_size)
            # A folder has no commits, so only its weights can tell that it has changed.
            version = hash_weights(model.module) if Path(source.repo).is_dir() else source.revision
            if chosen.vision_rank:
                self.adaptable_encoder = LoraVision(model, self._image_tokens, chosen)
        language_model = model.module.get_decoder()
        layers = _chosen_layers(language_model, chosen.target_modules, chosen.first_layer)
        self._lora = Lora(language_model, layers, chosen.rank, chosen.alpha)
        self.weights = nn.ModuleDict({"language": self._lora.weights})
        if self.adaptable_encoder:
            self.weights["vision"] = self.adaptable_encoder.weights
        self.encoder_id = (
            f"transformers {source.repo}@{version} {chosen.tile_size} {runtime.device.type} "
            f"{runtime.dtype}{additions_id(chosen.brighten, chosen.turn_upright)}"
        )

    @torch.no_grad()
    def encode(self, photo: Image.Image) -> Tensor:
        """(image tokens, width)."""
        exposed = brightened(photo) if self.settings.brighten else photo
        tiles = as_tiles([exposed], self.settings.tile_size)
        if self.adaptable_encoder is None:
            return self._image_tokens(tiles).features[0]
        features, _turns = self.adaptable_encoder.encode_upright(tiles)
        return features[0]

    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """Each caption is a row of its own, behind a copy of its photo's prompt."""
        module, counts = self._model.module, list(map(len, captions))
        photo_of_row = [photo for photo, count in enumerate(counts) for _ in range(count)]
        inputs = self._image_tokens.prompt_inputs(features[photo_of_row])
        prompt = inputs["input_ids"]  # (rows, prompt tokens)
        prompt_end = self._model.tokenizer.decode(prompt[0, -1:])
        answers = [self._answer(prompt_end, text) for texts in captions for text in texts]
        targets = pad_sequence(answers, batch_first=True, padding_value=NO_TARGET).to(prompt.device)

        self._use_adapter()
        output = module(
            **self._followed_by(inputs, targets[:, :-1]),
            logits_to_keep=targets.shape[1],
            output_hidden_states=True,
            use_cache=False,
        )
        first_rows = list(accumulate(counts[:-1], initial=0))
        on_prompt = output.hidden_states[-1][first_rows, : prompt.shape[1]]
        real = targets != NO_TARGET
        return Prediction(
            latent=on_prompt[:, prompt[0] == module.config.image_token_id].float(),
            logits=output.logits[real].float(),
            targets=targets[real],
        )

    def decode(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Caption]:
        self._use_adapter()
        prompts = map(self._image_tokens.prompt_inputs, features[:, None])
        return [without_loops(self._model.write_caption(prompt)) for prompt in prompts]

    def _use_adapter(self) -> None:
        self._lora.set_strength(1 if self.weights.training else self.settings.strength)

    def _answer(self, prompt_end: str, caption: str) -> Tensor:
        """The tokens that the model should write, up to and with the one that stops it."""
        tokenizer = self._model.tokenizer
        # A word's tokens depend on what comes before it, so the prompt's end is spelt with it.
        gap = "" if prompt_end[-1:].isspace() else " "
        before, both = (
            tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
            for text in (prompt_end, prompt_end + gap + as_sentence(caption))
        )
        ends = self._model.module.generation_config.eos_token_id
        end = ends[0] if isinstance(ends, list) else ends
        return torch.tensor([*both[len(before) :], end][: MAX_TOKENS + 1])

    def _followed_by(self, inputs: dict[str, Any], answers: Tensor) -> dict[str, Any]:
        """Append (rows, tokens) to the prompt. Padding is at the end, where nothing reads it."""
        config = self._model.module.config
        added = {
            "input_ids": answers.where(answers != NO_TARGET, answers[:1, :1]),
            "attention_mask": torch.ones_like(answers),
            "mm_token_type_ids": torch.zeros_like(answers),
            # PaliGemma lets tokens of type 0 see each other in both directions.
            "token_type_ids": torch.full_like(answers, config.model_type == "paligemma"),
        }
        return inputs | {
            name: torch.cat([inputs[name], added[name]], dim=1) for name in added.keys() & inputs
        }
