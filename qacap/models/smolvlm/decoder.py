"""The language model's layers, run for several adapters at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

from qacap.models.smolvlm.adapter import Adapter
from qacap.models.smolvlm.backbone import Backbone


class Decoder:
    """Reads one batch of sequences, remembering what it has read. It changes nothing shared.

    Rows are grouped by adapter: every photo for the first adapter, then for the second.
    """

    def __init__(self, backbone: Backbone, adapters: Sequence[Adapter]) -> None:
        self._backbone = backbone
        self._layers = backbone.language.layers
        self._adapters = adapters
        self._keys: dict[int, Tensor] = {}
        self._values: dict[int, Tensor] = {}
        self._last_query: dict[int, Tensor] = {}

    def start(self, embedded: Tensor, positions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Read one sequence for each photo. `mask` replaces plain causal attention."""
        rotation = self._backbone.language.rotary_emb(embedded, positions)
        copies = len(self._adapters)
        fork = min(adapter.first_layer for adapter in self._adapters)
        hidden = embedded
        for layer in range(fork):
            hidden = self._run_layer(layer, hidden, rotation, mask)
            self._keys[layer] = self._keys[layer].repeat(copies, 1, 1, 1)
            self._values[layer] = self._values[layer].repeat(copies, 1, 1, 1)
        return self._run_from(fork, hidden.repeat(copies, 1, 1), rotation, mask)

    def step(self, tokens: Tensor) -> Tensor:
        """Read one more token in each row."""
        embedded = self._backbone.embed(tokens[:, None])
        position = torch.tensor([[self._keys[0].shape[2]]], device=embedded.device)
        return self._run_from(0, embedded, self._backbone.language.rotary_emb(embedded, position))

    def attention_on_photo(self, heads: Sequence[tuple[int, int]]) -> Tensor:
        """The last step's attention on the photo's cells, as rows by heads by cells."""
        weights = []
        for layer, head in heads:
            attention = self._layers[layer].self_attn
            query = self._last_query[layer][:, head, :, None].float()
            keys = self._keys[layer][:, head // attention.num_key_value_groups].float()
            weights.append(((keys @ query)[..., 0] * attention.scaling).softmax(-1))
        return torch.stack(weights, dim=1)[..., self._backbone.image_positions]

    def _run_from(
        self, first: int, hidden: Tensor, rotation: Sequence[Tensor], mask: Tensor | None = None
    ) -> Tensor:
        for layer in range(first, len(self._layers)):
            hidden = self._run_layer(layer, hidden, rotation, mask)
        normed: Tensor = self._backbone.language.norm(hidden)
        return normed

    def _run_layer(
        self, layer: int, hidden: Tensor, rotation: Sequence[Tensor], mask: Tensor | None
    ) -> Tensor:
        frozen = self._layers[layer]
        normed = frozen.input_layernorm(hidden)
        by_head = (*hidden.shape[:2], -1, frozen.self_attn.head_dim)
        query, keys, values = (
            self._project(layer, name, normed).view(by_head).transpose(1, 2)
            for name in ("q_proj", "k_proj", "v_proj")
        )
        query, keys = apply_rotary_pos_emb(query, keys, *rotation)
        continuing = layer in self._keys
        if continuing:
            keys = torch.cat([self._keys[layer], keys], dim=2)
            values = torch.cat([self._values[layer], values], dim=2)
        self._keys[layer], self._values[layer] = keys, values
        self._last_query[layer] = query[:, :, -1]
        attended = scaled_dot_product_attention(
            query, keys, values, mask, is_causal=mask is None and not continuing, enable_gqa=True
        )
        hidden = hidden + self._project(layer, "o_proj", attended.transpose(1, 2).flatten(2))
        output: Tensor = hidden + frozen.mlp(frozen.post_attention_layernorm(hidden))
        return output

    def _project(self, layer: int, name: str, inputs: Tensor) -> Tensor:
        outputs: Tensor = getattr(self._layers[layer].self_attn, name)(inputs)
        if all(layer < adapter.first_layer for adapter in self._adapters):
            return outputs
        groups = len(self._adapters)
        shares = zip(self._adapters, inputs.chunk(groups), outputs.chunk(groups), strict=True)
        return torch.cat([adapter.adapt(layer, name, *share) for adapter, *share in shares])
