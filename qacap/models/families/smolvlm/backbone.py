"""The frozen base model, of which every adapter shares one copy."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from qacap.models.encoders.siglip import PatchEncoder, blocks
from qacap.models.encoders.vision_adapter import VisionAdapter
from qacap.models.families.smolvlm.language_model import EMBEDDINGS, LanguageModel, load_graph
from qacap.models.network import EncodedTiles
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights
from qacap.threads import once

GRID_SIDE = 8
CELLS = GRID_SIDE**2

# The model's chat template for one unsplit image, before and after the image tokens.
_BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_IMAGE = "<fake_token_around_image>"
_AFTER_INSTRUCTION = "<end_of_utterance>\nAssistant:"


class VisionEncoder:
    """With its connector: a photo in, an 8 by 8 grid of image tokens out."""

    def __init__(self, weights: PretrainedWeights) -> None:
        self._encode = PatchEncoder(weights, "model.vision_model", adaptable=True)
        self._connect = weights.float_linear("model.connector.modality_projection.proj", bias=False)

    def __call__(self, tiles: Tensor, adapter: VisionAdapter | None = None) -> EncodedTiles:
        grids = self._encode(tiles, adapter)  # (photos, 32, 32, 768)
        cells = self._connect(blocks(grids, GRID_SIDE).flatten(2))  # (photos, 64, 960)
        return EncodedTiles(grids.flatten(1, 2), cells)


class Backbone:
    def __init__(self, weights: PretrainedWeights) -> None:
        config = weights.config["text_config"]
        self.device = weights.runtime.device
        self.head_size: int = config["head_dim"]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config["num_key_value_heads"]
        self.depth: int = config["num_hidden_layers"]
        half = self.head_size // 2
        self._speeds = config["rope_theta"] ** (-torch.arange(half, device=self.device) / half)

        # The language model goes first, while there is most memory to convert it in.
        self._weights = weights
        self.graph: Any = load_graph(weights) if weights.runtime.decoder == "onnx-int8" else None
        self._in_floats = None if self.graph else LanguageModel(weights)
        self.vision_encoder = VisionEncoder(weights)
        # The model is published in bf16, so this loses nothing.
        self._embeddings = weights.table(EMBEDDINGS, torch.bfloat16)

        self.tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        (self.end_token,) = self.tokenize("<end_of_utterance>")
        first_cell = len(self.tokenize(_BEFORE_IMAGE))
        self.image_positions = slice(first_cell, first_cell + CELLS)
        self.text_start = self.image_positions.stop + len(self.tokenize(_AFTER_IMAGE))

    @property
    def in_floats(self) -> LanguageModel:
        """The graph only writes captions. Beside it, these layers load if something needs them."""
        self._in_floats = self._in_floats or LanguageModel(self._weights)
        return self._in_floats

    def angles(self, positions: Tensor) -> Tensor:
        """Of the rotary position embedding: one for each pair of a head's numbers."""
        angles: Tensor = positions[..., None] * self._speeds
        return angles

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


@once
def load_backbone(repo: str, revision: str, runtime: Runtime) -> Backbone:
    return Backbone(PretrainedWeights(repo, revision, runtime))
