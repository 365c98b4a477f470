"""Running the language model for several adapters at once, in torch or through its graph."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention, silu

from qacap.models.families.smolvlm.adapter import OUTPUT, QKV, Adapter, JointUpdate
from qacap.models.families.smolvlm.backbone import Backbone
from qacap.models.families.smolvlm.language_model import PAST, UPDATES

_Rotation = tuple[Tensor, Tensor]


class Decoder:
    """Reads one batch of sequences, remembering what it has read. It changes nothing shared.

    The adapters have one shape. Rows are grouped by adapter: every photo for the first, then
    every photo for the second.
    """

    def __init__(self, backbone: Backbone, adapters: Sequence[Adapter]) -> None:
        self._backbone, self._model = backbone, backbone.in_floats
        self._first_adapted = adapters[0].first_layer
        adapted = range(self._first_adapted, backbone.depth)
        self._qkv_updates = {layer: JointUpdate(adapters, layer, QKV) for layer in adapted}
        self._output_updates = {layer: JointUpdate(adapters, layer, OUTPUT) for layer in adapted}
        self._keys: dict[int, Tensor] = {}
        self._values: dict[int, Tensor] = {}
        self._queries: dict[int, Tensor] = {}

    def read(self, embedded: Tensor, positions: Tensor, visible: Tensor, asked: int = 1) -> Tensor:
        """Add (rows, tokens, width) to what was read. `visible` is (rows, tokens, all tokens).

        `logits` and `attention` then answer for the last `asked` tokens of each row.
        """
        self._visible, self._asked = visible[:, None], slice(-asked, None)
        hidden, rotation = embedded, self._rotation(positions)
        for layer in range(self._backbone.depth):
            hidden = self._run_layer(layer, hidden, rotation)
        self._hidden = self._model.norm(hidden)
        return self._hidden

    def logits(self) -> Tensor:
        """For the next token, as (rows, asked, vocabulary)."""
        return self._model.head(self._hidden[:, self._asked]).float()

    def attention(self, heads: Sequence[tuple[int, int]]) -> Tensor:
        """As (rows, asked, heads, all tokens)."""
        backbone = self._backbone
        sharing = backbone.heads // backbone.key_heads
        by_head = [
            self._queries[layer][:, head] @ self._keys[layer][:, head // sharing].mT
            for layer, head in heads
        ]
        scores = torch.stack(by_head, dim=2) / math.sqrt(backbone.head_size)
        return scores.where(self._visible[:, 0, self._asked, None], -torch.inf).softmax(-1)

    def _run_layer(self, layer: int, hidden: Tensor, rotation: _Rotation) -> Tensor:
        frozen, adapted = self._model.layers[layer], layer >= self._first_adapted
        normed = frozen.attention_norm(hidden)
        qkv = frozen.qkv(normed).float()
        if adapted:
            qkv = qkv + self._qkv_updates[layer](normed)
        attended = self._attend(layer, qkv, rotation)
        hidden = hidden + frozen.output(attended)
        if adapted:
            hidden = hidden + self._output_updates[layer](attended)
        gate, up = frozen.gate_and_up(frozen.mlp_norm(hidden)).chunk(2, dim=-1)
        return hidden + frozen.down(silu(gate) * up)

    def _attend(self, layer: int, qkv: Tensor, rotation: _Rotation) -> Tensor:
        backbone = self._backbone
        by_head = qkv.unflatten(-1, (-1, backbone.head_size)).transpose(1, 2)
        # Each is (rows, heads, tokens, head size).
        queries_and_keys, values = by_head.split(backbone.heads + backbone.key_heads, dim=1)
        cosines, sines = rotation
        swapped = queries_and_keys.roll(backbone.head_size // 2, dims=-1)
        rotated = queries_and_keys * cosines + swapped * sines
        query, keys = rotated.split(backbone.heads, dim=1)
        if layer in self._keys:
            keys = torch.cat([self._keys[layer], keys], dim=2)
            values = torch.cat([self._values[layer], values], dim=2)
        self._keys[layer], self._values[layer] = keys, values
        self._queries[layer] = query[:, :, self._asked]
        attended = scaled_dot_product_attention(query, keys, values, self._visible, enable_gqa=True)
        return attended.transpose(1, 2).flatten(2)

    def _rotation(self, positions: Tensor) -> _Rotation:
        """Rotary position embedding. The sines carry the sign for swapping a head's halves."""
        angles = self._backbone.angles(positions[:, None])
        return angles.cos().tile(2), torch.cat([-angles.sin(), angles.sin()], dim=-1)


class GraphDecoder:
    """Answers as `Decoder` does, through the ONNX graph."""

    def __init__(self, backbone: Backbone, adapters: Sequence[Adapter]) -> None:
        self._backbone, self._layers = backbone, range(backbone.depth)
        width = backbone.heads * backbone.head_size
        self._inputs = {"by_adapter": np.array([len(adapters), -1, width], np.int64)}
        self._past: list[NDArray[np.float32]] = []
        first = adapters[0].first_layer
        for at in self._layers:
            updates = (JointUpdate(adapters, max(at, first), each) for each in (QKV, OUTPUT))
            for name, half in zip(
                UPDATES, (h for u in updates for h in (u.down, u.up)), strict=True
            ):
                # Below the first adapted layer, the change has a rank of zero.
                if at < first:
                    half = half[..., :0] if name.endswith("down") else half[:, :0]
                self._inputs[f"{name}_{at}"] = half.contiguous().numpy()

    def read(self, embedded: Tensor, positions: Tensor, visible: Tensor, asked: int = 1) -> None:
        backbone, names = self._backbone, [f"{name}_{at}" for at in self._layers for name in PAST]
        nothing = np.zeros((len(embedded), 0, backbone.key_heads * backbone.head_size), np.float32)
        angles = backbone.angles(positions)
        new = {
            "hidden_0": embedded,
            "cosines": angles.cos(),
            "sines": angles.sin(),
            "mask": torch.where(visible[:, None], 0.0, -torch.inf),
            "asked": torch.arange(-asked, 0),
        }
        self._logits, self._looked, *self._past = backbone.graph.run(
            None,
            self._inputs
            | {name: tensor.numpy() for name, tensor in new.items()}
            | dict(zip(names, self._past or [nothing] * len(names), strict=True)),
        )

    def logits(self) -> Tensor:
        return torch.from_numpy(self._logits)

    def attention(self, heads: Sequence[tuple[int, int]]) -> Tensor:
        places = [layer * self._backbone.heads + head for layer, head in heads]
        return torch.from_numpy(self._looked[:, places]).transpose(1, 2)
