"""Greedy decoding that keeps each token's probability and attention."""

from collections.abc import Sequence
from itertools import product

import torch
from torch import Tensor

from qacap.models.families.smolvlm.adapter import Adapter
from qacap.models.families.smolvlm.backbone import Backbone
from qacap.models.families.smolvlm.decoder import Decoder
from qacap.models.families.smolvlm.graph_decoder import GraphDecoder
from qacap.models.families.smolvlm.prompt import Prompt, padded
from qacap.models.tokens import Token

MAX_TOKENS = 40
# (layer, head). The mean of all heads is a poor map; scripts/measure/heatmaps.py chose these.
OBJECT_HEADS = ((10, 0), (12, 10), (17, 5), (20, 12))
# Every head of the layers that hold those, for how the photo and the context share attention.
_SHARE_HEADS = tuple(product(range(10, 24), range(15)))


@torch.inference_mode()
def generate(
    backbone: Backbone,
    adapters: Sequence[Adapter],
    prompts: Sequence[Prompt],
    heads: Sequence[tuple[int, int]] = OBJECT_HEADS,
) -> list[list[Token]]:
    """Answer each prompt. The first adapter has the first equal share of them, and so on."""
    decoder = (
        GraphDecoder(backbone, adapters)
        if backbone.graph
        else Decoder(backbone, adapters, MAX_TOKENS)
    )
    embedded, real = padded(prompts)
    mask = None if real.all() else real[:, None, None].repeat(1, 1, real.shape[1], 1).tril()
    decoder.start(embedded, real.cumsum(1) - 1, mask)
    has_context = any(prompt.spans for prompt in prompts)
    answers: list[list[Token]] = [[] for _ in prompts]
    writing = set(range(len(prompts)))
    for _ in range(MAX_TOKENS):
        probabilities, tokens = decoder.logits().softmax(-1).max(-1)
        ids, chances = tokens.tolist(), probabilities.tolist()
        writing = {row for row in writing if ids[row] != backbone.end_token}
        if not writing:
            break
        # A word is taken from the context while it is predicted,
        choosing = decoder.attention(_SHARE_HEADS).mean(1) if has_context else None
        decoder.step(tokens)
        # but it looks at its object when it is read back.
        attention = decoder.attention(heads)[..., backbone.image_positions].cpu().numpy()
        for row in writing:
            shares = () if choosing is None else _shares(choosing[row], backbone, prompts[row])
            answers[row].append(Token(ids[row], chances[row], attention[row], shares))
    return answers


def _shares(attention: Tensor, backbone: Backbone, prompt: Prompt) -> tuple[float, ...]:
    """Out of all that goes to the photo and the context."""
    sums = torch.stack([attention[s].sum() for s in (backbone.image_positions, *prompt.spans)])
    return tuple((sums[1:] / sums.sum()).tolist())
