"""The frozen base model, of which every adapter shares one copy."""

import re
import threading
from collections.abc import Sequence
from functools import cache

import torch
from tokenizers import Tokenizer
from torch import Tensor

from qacap.models.families.smolvlm.vision import CELLS, VisionEncoder
from qacap.models.runtime.kernels import Linear
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights

# The model's chat template for one unsplit image, before and after the image tokens.
_BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_IMAGE = "<fake_token_around_image>"
_AFTER_INSTRUCTION = "<end_of_utterance>\nAssistant:"
_PREFIX = "model.text_model"


class LanguageLayer:
    def __init__(self, weights: PretrainedWeights, index: int) -> None:
        name = f"{_PREFIX}.layers.{index}"
        self.attention_norm = _read_norm(weights, f"{name}.input_layernorm")
        self.qkv = weights.decoder_linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self.output = weights.decoder_linear(f"{name}.self_attn.o_proj")
        self.mlp_norm = _read_norm(weights, f"{name}.post_attention_layernorm")
        self.gate_and_up = weights.decoder_linear(f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj")
        self.down = weights.decoder_linear(f"{name}.mlp.down_proj")


class Backbone:
    def __init__(self, weights: PretrainedWeights) -> None:
        config = weights.config["text_config"]
        self.device = weights.runtime.device
        self.head_size: int = config["head_dim"]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config["num_key_value_heads"]
        self.rope_theta: float = config["rope_theta"]

        # The largest matrix goes first, while there is most memory to convert it in.
        self.head = weights.decoder_linear("lm_head")
        self.vision_encoder = VisionEncoder(weights)
        self.layers = [LanguageLayer(weights, at) for at in range(config["num_hidden_layers"])]
        self.norm = _read_norm(weights, f"{_PREFIX}.norm")
        # The model is published in bf16, so this loses nothing.
        self._embeddings = weights.tensor(f"{_PREFIX}.embed_tokens.weight", dtype=torch.bfloat16)

        self.tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        (self.end_token,) = self.tokenize("<end_of_utterance>")
        first_cell = len(self.tokenize(_BEFORE_IMAGE))
        self.image_positions = slice(first_cell, first_cell + CELLS)
        self.text_start = self.image_positions.stop + len(self.tokenize(_AFTER_IMAGE))

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def tokenize_as_data(self, text: str) -> list[int]:
        """Every control token starts with "<", so text that is split there cannot spell one."""
        return [token for part in re.split("(<)", text) for token in self.tokenize(part)]

    def embed(self, tokens: list[int] | Tensor) -> Tensor:
        return self._embeddings[torch.as_tensor(tokens, device=self.device)].float()

    def prompt(self, cells: Tensor, instruction: str, context: Sequence[int] = ()) -> Tensor:
        """Wrap one photo's (CELLS, width) in the chat template, giving (tokens, width)."""
        before = self.embed(self.tokenize(_BEFORE_IMAGE))
        asked = self.tokenize(instruction + _AFTER_INSTRUCTION)
        after = self.embed([*self.tokenize(_AFTER_IMAGE), *context, *asked])
        return torch.cat([before, cells.to(before), after])


def _read_norm(weights: PretrainedWeights, name: str) -> Linear:
    scale, epsilon = weights.tensor(f"{name}.weight"), weights.config["text_config"]["rms_norm_eps"]
    return lambda hidden: torch.nn.functional.rms_norm(hidden, scale.shape, scale, epsilon)


_load_lock = threading.Lock()


def load_backbone(repo: str, revision: str, runtime: Runtime) -> Backbone:
    with _load_lock:
        return _load(repo, revision, runtime)


@cache
def _load(repo: str, revision: str, runtime: Runtime) -> Backbone:
    return Backbone(PretrainedWeights(repo, revision, runtime))
