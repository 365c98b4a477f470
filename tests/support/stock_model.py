"""qacap's adapters in stock transformers and peft: the reference for tests and benchmarks."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model, set_peft_model_state_dict
from PIL import Image
from safetensors.torch import load
from transformers import AutoProcessor, Idefics3ForConditionalGeneration

from qacap.models.checkpoint import Checkpoint, find_checkpoint
from qacap.models.families.smolvlm.adapter import OUTPUT, QKV
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.restorer import Restorer


class StockModel:
    def __init__(self, models: Sequence[str], dtype: torch.dtype, attention: str) -> None:
        checkpoints = {name: Checkpoint.read(find_checkpoint(name)) for name in models}
        self.settings = settings = SmolVlmSettings(**checkpoints[models[0]].config.network)
        source: dict[str, Any] = {"revision": settings.revision}
        self.processor: Any = AutoProcessor.from_pretrained(settings.backbone, **source)
        self.model: Any = Idefics3ForConditionalGeneration.from_pretrained(
            settings.backbone, dtype=dtype, attn_implementation=attention, **source
        )
        self._restorers: dict[str, Restorer] = {}
        alpha: Any = settings.alpha * settings.strength
        for name, checkpoint in checkpoints.items():
            weights, restoring = {}, {}
            for key, value in load(checkpoint.weights).items():
                layer, rest = key.split(".", 1)
                if layer == "restorer":
                    restoring[rest] = value
                else:
                    weights[f"model.text_model.layers.{layer}.self_attn.{rest}"] = value
            if restoring:
                self._restorers[name] = Restorer(*restoring["down.weight"].shape)
                self._restorers[name].load_state_dict(restoring)
            targets = [
                f"text_model.layers.{layer}.self_attn.{projection}"
                for layer in range(settings.first_layer, 32)
                for projection in QKV + OUTPUT
            ]
            config = LoraConfig(r=settings.rank, lora_alpha=alpha, target_modules=targets)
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
