"""Greedy decoding that keeps each token's probability and attention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qacap.models.smolvlm.adapter import Adapter
from qacap.models.smolvlm.backbone import Backbone
from qacap.models.smolvlm.decoder import Decoder

MAX_TOKENS = 40
# (layer, head). The mean of all heads is a poor map; scripts/measure_heatmaps.py chose these.
OBJECT_HEADS = ((10, 0), (12, 10), (17, 5), (20, 12))


@dataclass(frozen=True)
class Token:
    id: int
    probability: float
    attention: NDArray[np.float32]  # heads, cells


@torch.inference_mode()
def generate(
    backbone: Backbone,
    adapters: Sequence[Adapter],
    prompts: Tensor,
    heads: Sequence[tuple[int, int]] = OBJECT_HEADS,
) -> list[list[Token]]:
    """Answer each prompt. The first adapter has the first equal share of them, and so on."""
    decoder = Decoder(backbone, adapters, room=MAX_TOKENS)
    hidden = decoder.start(prompts, torch.arange(prompts.shape[1], device=prompts.device)[None])
    answers: list[list[Token]] = [[] for _ in hidden]
    writing = set(range(len(hidden)))
    for _ in range(MAX_TOKENS):
        probabilities, tokens = backbone.head(hidden[:, -1]).float().softmax(-1).max(-1)
        writing = {row for row in writing if tokens[row] != backbone.end_token}
        if not writing:
            break
        hidden = decoder.step(tokens)
        # A word looks at its object when it is read back, much less while it is predicted.
        attention = decoder.attention_on_photo(heads).cpu().numpy()
        for row in writing:
            answers[row].append(Token(int(tokens[row]), float(probabilities[row]), attention[row]))
    return answers
