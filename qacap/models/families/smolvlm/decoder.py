"""Running the language model for several adapters at once, in torch or through its graph."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention, silu

from qacap.models.families.smolvlm.adapter import OUTPUT, QKV, Adapter, JointUpdate
from qacap.models.families.smolvlm.backbone import Backbone
from qacap.models.families.smolvlm.language_model import PAST, UPDATES

_Rotation = tuple[Tensor, Tensor]


class Decoder:
    """Reads one batch of sequences, remembering what it has read. It changes nothing shared.

    The adapters have one shape. Rows are grouped by adapter: every photo for the first, then
    every photo for the second.
    """

    def __init__(self, backbone: Backbone, adapters: Sequence[Adapter], max_steps: int = 0) -> None:
        """`max_steps` is the most calls of `step` that may follow `start`."""
        self._max_steps, self._length = max_steps, 0
        self._backbone, self._model = backbone, backbone.in_floats
        self._first_adapted = adapters[0].first_layer
        adapted = range(self._first_adapted, backbone.depth)
        self._qkv_updates = {layer: JointUpdate(adapters, layer, QKV) for layer in adapted}
        self._output_updates = {layer: JointUpdate(adapters, layer, OUTPUT) for layer in adapted}
        self._keys: dict[int, Tensor] = {}
        self._values: dict[int, Tensor] = {}
        self._last_query: dict[int, Tensor] = {}

    def start(self, embedded: Tensor, positions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Read (rows, tokens, width). `mask` replaces plain causal attention."""
        hidden = self._run(embedded, self._rotation(positions), mask)
        self._length, self._position = hidden.shape[1], positions[:, -1:]
        # Later tokens see what the last one saw.
        self._visible = (
            None if mask is None else pad(mask[:, :, -1:], (0, self._max_steps), value=True)
        )
        return hidden

    def step(self, tokens: Tensor) -> None:
        """Read one more token in each row."""
        self._position = self._position + 1
        mask = None if self._visible is None else self._visible[..., : self._length + 1]
        embedded = self._backbone.embed(tokens[:, None])
        self._run(embedded, self._rotation(self._position), mask)
        self._length += 1

    def keep_rows(self, rows: Tensor) -> None:
        """Go on with these rows, which may repeat. They must stay grouped by adapter."""
        for by_layer in (self._keys, self._values):
            by_layer.update({layer: read[rows] for layer, read in by_layer.items()})
        self._position = self._position[rows]
        self._visible = None if self._visible is None else self._visible[rows]

    def logits(self) -> Tensor:
        """For the next token, as (rows, vocabulary)."""
        return self._model.head(self._hidden[:, -1]).float()

    def attention(self, heads: Sequence[tuple[int, int]]) -> Tensor:
        """The last token's attention, as (rows, heads, tokens read)."""
        backbone = self._backbone
        sharing = backbone.heads // backbone.key_heads
        by_head = [
            self._keys[layer][:, head // sharing, : self._length]
            @ self._last_query[layer][:, head, :, None]
            for layer, head in heads
        ]
        scores = torch.stack(by_head, dim=1)[..., 0] / math.sqrt(backbone.head_size)
        if self._visible is not None:
            scores = scores.where(self._visible[:, 0, :, : self._length], -torch.inf)
        return scores.softmax(-1)

    def _run(self, hidden: Tensor, rotation: _Rotation, mask: Tensor | None = None) -> Tensor:
        for layer in range(self._backbone.depth):
            hidden = self._run_layer(layer, hidden, rotation, mask)
        self._hidden = self._model.norm(hidden)
        return self._hidden

    def _run_layer(
        self, layer: int, hidden: Tensor, rotation: _Rotation, mask: Tensor | None
    ) -> Tensor:
        frozen, adapted = self._model.layers[layer], layer >= self._first_adapted
        normed = frozen.attention_norm(hidden)
        qkv = frozen.qkv(normed).float()
        if adapted:
            qkv = qkv + self._qkv_updates[layer](normed)
        attended = self._attend(layer, qkv, rotation, mask)
        hidden = hidden + frozen.output(attended)
        if adapted:
            hidden = hidden + self._output_updates[layer](attended)
        gate, up = frozen.gate_and_up(frozen.mlp_norm(hidden)).chunk(2, dim=-1)
        return hidden + frozen.down(silu(gate) * up)

    def _attend(self, layer: int, qkv: Tensor, rotation: _Rotation, mask: Tensor | None) -> Tensor:
        backbone = self._backbone
        by_head = qkv.unflatten(-1, (-1, backbone.head_size)).transpose(1, 2)
        # Each is (rows, heads, tokens, head size).
        queries_and_keys, values = by_head.split(backbone.heads + backbone.key_heads, dim=1)
        cosines, sines = rotation
        swapped = queries_and_keys.roll(backbone.head_size // 2, dims=-1)
        rotated = queries_and_keys * cosines + swapped * sines
        query, keys = rotated.split(backbone.heads, dim=1)
        self._last_query[layer] = query[:, :, -1].detach().clone()
        if self._length:
            at = self._length
            self._keys[layer][:, :, at], self._values[layer][:, :, at] = (
                keys[:, :, 0],
                values[:, :, 0],
            )
            keys, values = self._keys[layer][:, :, : at + 1], self._values[layer][:, :, : at + 1]
        elif self._max_steps:
            self._keys[layer], self._values[layer] = (
                pad(read, (0, 0, 0, self._max_steps)) for read in (keys, values)
            )
        attended = scaled_dot_product_attention(
            query, keys, values, mask, is_causal=mask is None and not self._length, enable_gqa=True
        )
        return attended.transpose(1, 2).flatten(2)

    def _rotation(self, positions: Tensor) -> _Rotation:
        """Rotary position embedding. The sines carry the sign for swapping a head's halves."""
        angles = self._backbone.angles(positions[:, None])
        return angles.cos().tile(2), torch.cat([-angles.sin(), angles.sin()], dim=-1)


class GraphDecoder:
    """Answers as `Decoder` does, through the ONNX graph."""

    _position: Tensor
    _last_mask: Tensor

    def __init__(self, backbone: Backbone, adapters: Sequence[Adapter]) -> None:
        self._backbone, self._layers = backbone, range(backbone.depth)
        width = backbone.heads * backbone.head_size
        self._inputs = {"by_adapter": np.array([len(adapters), -1, width], np.int64)}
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

    def start(self, embedded: Tensor, positions: Tensor, mask: Tensor | None = None) -> None:
        """Read (rows, tokens, width). `mask` replaces plain causal attention."""
        backbone, (rows, tokens, _) = self._backbone, embedded.shape
        nothing = np.zeros((rows, 0, backbone.key_heads * backbone.head_size), np.float32)
        self._past = [nothing] * (len(PAST) * len(self._layers))
        visible = (
            torch.ones(rows, 1, tokens, tokens, dtype=torch.bool).tril() if mask is None else mask
        )
        self._run(embedded, positions, torch.where(visible, 0.0, -torch.inf))

    def step(self, tokens: Tensor) -> None:
        """Read one more token in each row. It sees itself, and what the last one saw."""
        embedded = self._backbone.embed(tokens[:, None])
        self._run(embedded, self._position + 1, pad(self._last_mask, (0, 1)))

    def keep_rows(self, rows: Tensor) -> None:
        """Go on with these rows, which may repeat. They must stay grouped by adapter."""
        self._past = [read[rows.numpy()] for read in self._past]
        self._position, self._last_mask = self._position[rows], self._last_mask[rows]

    def logits(self) -> Tensor:
        """For the next token, as (rows, vocabulary)."""
        return torch.from_numpy(self._logits[:, 0])

    def attention(self, heads: Sequence[tuple[int, int]]) -> Tensor:
        """The last token's attention, as (rows, heads, tokens read)."""
        layers, numbers = zip(*heads, strict=True)
        return torch.from_numpy(self._looked[:, numbers, layers])

    def _run(self, embedded: Tensor, positions: Tensor, mask: Tensor) -> None:
        self._position, self._last_mask = positions[:, -1:], mask[:, :, -1:]
        angles = self._backbone.angles(positions)
        new = {"hidden_0": embedded, "cosines": angles.cos(), "sines": angles.sin(), "mask": mask}
        names = (f"{name}_{at}" for at in self._layers for name in PAST)
        self._logits, self._looked, *self._past = self._backbone.graph.run(
            None,
            self._inputs
            | {name: tensor.numpy() for name, tensor in new.items()}
            | dict(zip(names, self._past, strict=True)),
        )
