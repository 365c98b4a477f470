"""A Hugging Face vision-language model with LoRA, as training and checkpoints see it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from qacap.caption import Caption
from qacap.models.adaptable_encoder import additions_id
from qacap.models.families.smolvlm.generation import MAX_TOKENS
from qacap.models.families.transformers.lora import Lora, chosen_layers
from qacap.models.families.transformers.settings import TransformersSettings
from qacap.models.families.transformers.vision import ImageTokens, LoraVision
from qacap.models.huggingface.loading import HubSource, explained, hash_weights, pinned
from qacap.models.huggingface.model import ImageToTextModel
from qacap.models.network import Network, Prediction
from qacap.models.runtime.precision import Runtime
from qacap.models.tiles import as_tiles
from qacap.models.tokens import as_sentence, without_loops
from qacap.photos.gain import brightened

_NO_TARGET = -1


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
        layers = chosen_layers(language_model, chosen.target_modules, chosen.first_layer)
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
        targets = pad_sequence(answers, batch_first=True, padding_value=_NO_TARGET).to(
            prompt.device
        )

        self._use_adapter()
        output = module(
            **self._followed_by(inputs, targets[:, :-1]),
            logits_to_keep=targets.shape[1],
            output_hidden_states=True,
            use_cache=False,
        )
        first_rows = list(accumulate(counts[:-1], initial=0))
        on_prompt = output.hidden_states[-1][first_rows, : prompt.shape[1]]
        real = targets != _NO_TARGET
        return Prediction(
            latent=on_prompt[:, prompt[0] == module.config.image_token_id].float(),
            logits=output.logits[real].float(),
            targets=targets[real],
        )

    def decode(
        self, features: Tensor, peers: Sequence[Network] = (), contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        self._use_adapter()
        prompts = map(self._image_tokens.prompt_inputs, features[:, None])
        return [[without_loops(self._model.write_caption(prompt)) for prompt in prompts]]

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
            "input_ids": answers.where(answers != _NO_TARGET, answers[:1, :1]),
            "attention_mask": torch.ones_like(answers),
            "mm_token_type_ids": torch.zeros_like(answers),
            # PaliGemma lets tokens of type 0 see each other in both directions.
            "token_type_ids": torch.full_like(answers, config.model_type == "paligemma"),
        }
        return inputs | {
            name: torch.cat([inputs[name], added[name]], dim=1) for name in added.keys() & inputs
        }
