"""qacap's adapters in stock transformers and peft: the reference for tests and benchmarks."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from PIL import Image
from safetensors.torch import load
from transformers import AutoProcessor, Idefics3ForConditionalGeneration

from qacap.models.checkpoint import Checkpoint, find_checkpoint
from qacap.models.encoders.siglip import WIDTH
from qacap.models.families.smolvlm.adapter import QKV
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.network_settings import SmolVlmSettings
from qacap.models.network import Restorer, TurnClassifier, seems_upright, turns_to_try
from qacap.photos.light import brightened

Weights = dict[str, torch.Tensor]


class StockModel:
    """It brightens a photo and turns it upright for those checkpoints that do."""

    def __init__(self, models: Sequence[str], dtype: torch.dtype, attention: str) -> None:
        checkpoints = {name: Checkpoint.read(find_checkpoint(name)) for name in models}
        self.settings = settings = SmolVlmSettings(**checkpoints[models[0]].config.network)
        source: dict[str, Any] = {"revision": settings.revision}
        self.processor: Any = AutoProcessor.from_pretrained(settings.backbone, **source)
        self.model: Any = Idefics3ForConditionalGeneration.from_pretrained(
            settings.backbone, dtype=dtype, attn_implementation=attention, **source
        )
        self._restorers: dict[str, Restorer] = {}
        self._turn_classifiers: dict[str, TurnClassifier] = {}
        self._brightening: set[str] = set()
        for name, checkpoint in checkpoints.items():
            self._add_adapter(name, checkpoint)

    def _add_adapter(self, name: str, checkpoint: Checkpoint) -> None:
        settings, stored = SmolVlmSettings(**checkpoint.config.network), load(checkpoint.weights)
        if restoring := _under("restorer.", stored):
            self._restorers[name] = Restorer(*restoring["down.weight"].shape)
            self._restorers[name].load_state_dict(restoring)
        if settings.turn_upright:
            self._turn_classifiers[name] = TurnClassifier(WIDTH)
            self._turn_classifiers[name].load_state_dict(_under("vision.turn.", stored))
        if settings.brighten:
            self._brightening.add(name)
        weights = _language_weights(stored) | _vision_weights(_under("vision.layers.", stored))
        alpha: Any = settings.alpha * settings.strength
        vision = {r"vision_model\..*": settings.vision_rank} if settings.vision_rank else {}
        config = LoraConfig(
            r=settings.rank,
            lora_alpha=alpha,
            rank_pattern=vision,
            alpha_pattern=vision,
            target_modules=sorted({key.partition(".lora_")[0] for key in weights}),
        )
        inject_adapter_in_model(config, self.model, _adapter_name(name))
        set_peft_model_state_dict(self.model, weights, _adapter_name(name))

    def inputs(self, models: Sequence[str], photo: Image.Image, **options: Any) -> dict[str, Any]:
        """Each model's inputs. Models that take the same pixels share one call of the processor."""
        exposed = brightened(photo) if self._brightening.intersection(models) else photo
        process = cache(lambda is_bright: self._process(exposed if is_bright else photo, options))
        return {
            name: process(exposed is not photo and name in self._brightening) for name in models
        }

    def _process(self, photo: Image.Image, options: dict[str, Any]) -> Any:
        content = [{"type": "image"}, {"type": "text", "text": self.settings.instruction}]
        text = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return self.processor(
            text=text, images=[photo], do_image_splitting=False, return_tensors="pt", **options
        )

    def generate(self, model: str, inputs: Any, attentions: bool) -> Any:
        for module in self.model.modules():
            if hasattr(module, "lora_A"):
                module.set_adapter(_adapter_name(model))
        restore = self._restorers.get(model, torch.nn.Identity())
        turn_upright = partial(_turned_upright, self._turn_classifiers.get(model))
        with (
            self.model.model.vision_model.register_forward_hook(turn_upright, with_kwargs=True),
            self.model.model.connector.register_forward_hook(
                lambda _module, _inputs, features: restore(features).to(features)
            ),
        ):
            return self.model.generate(
                **inputs,
                max_new_tokens=MAX_TOKENS,
                do_sample=False,
                output_logits=True,
                output_attentions=attentions,
                return_dict_in_generate=True,
            )


def _adapter_name(model: str) -> str:
    """torch allows no dot in a module's name, and a folder's path may have one."""
    return model.replace(".", "_")


def _turned_upright(
    classify: TurnClassifier | None, encoder: Any, _: Any, given: dict[str, Any], first: Any
) -> Any:
    """A hook on the vision encoder. A photo that seems turned is turned back and encoded again."""
    if classify is None:
        return first

    def logits(encoded: Any) -> torch.Tensor:
        turns: torch.Tensor = classify(encoded.last_hidden_state[0].mean(0).float())
        return turns

    for turns in turns_to_try(logits(first)):
        pixels = given["pixel_values"].rot90(-turns, dims=(2, 3))
        again = encoder.forward(**given | {"pixel_values": pixels})
        if seems_upright(logits(again)):
            return again
    return first


def _under(prefix: str, weights: Weights) -> Weights:
    return {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}


def _language_weights(stored: Weights) -> Weights:
    parts = (key.split(".", 1) for key in stored if key[0].isdigit())
    return {
        f"model.text_model.layers.{layer}.self_attn.{rest}": stored[f"{layer}.{rest}"]
        for layer, rest in parts
    }


def _vision_weights(stored: Weights) -> Weights:
    """qacap joins the query, key and value: they share one A, and each has a third of B."""
    weights = {}
    for key, value in stored.items():
        layer, matrix, half = key.split(".", 2)
        block = f"model.vision_model.encoder.layers.{layer}"
        if matrix == "qkv":
            thirds = value.chunk(3) if half.startswith("lora_B") else [value] * 3
            for projection, third in zip(QKV, thirds, strict=True):
                weights[f"{block}.self_attn.{projection}.{half}"] = third
        else:
            part = "self_attn" if matrix == "out_proj" else "mlp"
            weights[f"{block}.{part}.{matrix}.{half}"] = value
    return weights
