"""qacap's adapters in stock transformers and peft: the reference for tests and benchmarks."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from PIL import Image
from safetensors.torch import load
from transformers import AutoProcessor, Idefics3ForConditionalGeneration

from qacap.models.checkpoint import Checkpoint, find_checkpoint
from qacap.models.families.smolvlm.adapter import QKV
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.restorer import Restorer

Weights = dict[str, torch.Tensor]


class StockModel:
    """It takes photos as they are given: it neither brightens them nor turns them upright."""

    def __init__(self, models: Sequence[str], dtype: torch.dtype, attention: str) -> None:
        checkpoints = {name: Checkpoint.read(find_checkpoint(name)) for name in models}
        self.settings = settings = SmolVlmSettings(**checkpoints[models[0]].config.network)
        source: dict[str, Any] = {"revision": settings.revision}
        self.processor: Any = AutoProcessor.from_pretrained(settings.backbone, **source)
        self.model: Any = Idefics3ForConditionalGeneration.from_pretrained(
            settings.backbone, dtype=dtype, attn_implementation=attention, **source
        )
        self._restorers: dict[str, Restorer] = {}
        for name, checkpoint in checkpoints.items():
            self._add_adapter(name, checkpoint)

    def _add_adapter(self, name: str, checkpoint: Checkpoint) -> None:
        settings, stored = SmolVlmSettings(**checkpoint.config.network), load(checkpoint.weights)
        if restoring := _under("restorer.", stored):
            self._restorers[name] = Restorer(*restoring["down.weight"].shape)
            self._restorers[name].load_state_dict(restoring)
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
        inject_adapter_in_model(config, self.model, name)
        set_peft_model_state_dict(self.model, weights, name)

    def inputs(self, photo: Image.Image, **options: Any) -> Any:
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
                module.set_adapter(model)
        restore = self._restorers.get(model, torch.nn.Identity())
        with self.model.model.connector.register_forward_hook(
            lambda _module, _inputs, features: restore(features).to(features)
        ):
            return self.model.generate(
                **inputs,
                max_new_tokens=MAX_TOKENS,
                do_sample=False,
                output_logits=True,
                output_attentions=attentions,
                return_dict_in_generate=True,
            )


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
