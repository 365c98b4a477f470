"""Writing captions through the ONNX graph. It answers as `Decoder` does."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from qacap.models.families.smolvlm.adapter import OUTPUT, QKV, Adapter, JointUpdate
from qacap.models.families.smolvlm.backbone import Backbone
from qacap.models.families.smolvlm.graph import PAST, UPDATES


class GraphDecoder:
    """Reads one batch of sequences, with rows grouped by adapter. It changes nothing shared."""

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
