"""From prompts to tokens, by a beam search that keeps each one's probability and attention."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from qacap.context import ContextExcerpt
from qacap.models.families.smolvlm.adapter import Adapter
from qacap.models.families.smolvlm.backbone import Backbone
from qacap.models.families.smolvlm.decoder import Decoder, GraphDecoder
from qacap.models.tokens import Token

MAX_TOKENS = 40
# (layer, head). The mean of all heads is a poor map; scripts/measure/heatmaps.py chose these.
OBJECT_HEADS = ((10, 0), (12, 10), (17, 5), (20, 12))
# Every head of the layers that hold those, for how the photo and the context share attention.
_SHARE_HEADS = tuple(product(range(10, 24), range(15)))


@dataclass(frozen=True)
class Prompt:
    embedded: Tensor  # tokens, width
    reading: ContextExcerpt = field(default_factory=ContextExcerpt)
    # Where each of the reading's words is among the tokens.
    spans: tuple[slice, ...] = ()


def padded(prompts: Sequence[Prompt]) -> tuple[Tensor, Tensor]:
    """One batch, and which places are real. Padding goes before each prompt's last token, so that
    the photo, the context and the first word's prediction are in the same places in every row."""
    bodies = pad_sequence([each.embedded[:-1] for each in prompts], batch_first=True)
    embedded = torch.cat([bodies, torch.stack([each.embedded[-1:] for each in prompts])], dim=1)
    lengths = torch.tensor([len(each.embedded) - 1 for each in prompts])
    real = torch.arange(embedded.shape[1]) < lengths[:, None]
    real[:, -1] = True
    return embedded, real.to(embedded.device)


@torch.inference_mode()
def generate(
    backbone: Backbone,
    adapters: Sequence[Adapter],
    prompts: Sequence[Prompt],
    beam: int = 1,
    most_tokens: int = MAX_TOKENS,
    barred_opening: int | None = None,
    heads: Sequence[tuple[int, int]] = OBJECT_HEADS,
) -> tuple[list[list[Token]], list[float]]:
    """Answer each prompt. The first adapter has the first equal share of them, and so on.

    Each prompt is read once, and then has `beam` rows. Its answer is the likeliest that they find.
    No answer opens with the barred token, whose chance for each prompt is given too.
    """
    decoder = (
        GraphDecoder(backbone, adapters)
        if backbone.graph
        else Decoder(backbone, adapters, most_tokens)
    )
    embedded, real = padded(prompts)
    mask = None if real.all() else real[:, None, None].repeat(1, 1, real.shape[1], 1).tril()
    decoder.start(embedded, real.cumsum(1) - 1, mask)
    has_context, end = any(prompt.spans for prompt in prompts), backbone.end_token
    written: list[list[Token]] = [[] for _ in prompts]  # by row
    scores = torch.zeros(len(prompts), 1, device=backbone.device)  # log probabilities
    finished: dict[int, tuple[float, list[Token]]] = {}
    barred = [0.0] * len(prompts)
    for step in range(most_tokens):
        chances = decoder.logits().log_softmax(-1)  # (rows, vocabulary)
        if step == 0 and barred_opening is not None:
            barred = chances[:, barred_opening].exp().tolist()
            chances[:, [barred_opening, end]] = -torch.inf
        width, vocabulary = scores.shape[1], chances.shape[1]
        totals = scores[..., None] + chances.view(-1, width, vocabulary)
        ending, last_rows = totals[..., end].max(1)
        totals[..., end] = -torch.inf
        scores, places = totals.flatten(1).topk(beam)
        for at, (score, row) in enumerate(zip(ending.tolist(), last_rows.tolist(), strict=True)):
            if score >= scores[at, -1] and (at not in finished or score > finished[at][0]):
                finished[at] = score, written[at * width + row]
        # A caption only grows less likely, so no row can overtake one that is ahead of them all.
        if sum(score >= scores[at, 0] for at, (score, _) in finished.items()) == len(prompts):
            break
        firsts = width * torch.arange(len(prompts), device=places.device)[:, None]
        rows, tokens = (firsts + places // vocabulary).flatten(), (places % vocabulary).flatten()
        # A word is taken from the context while it is predicted,
        choosing = decoder.attention(_SHARE_HEADS).mean(1) if has_context else None
        if beam > 1:
            decoder.keep_rows(rows)
        decoder.step(tokens)
        # but it looks at its object when it is read back.
        attention = decoder.attention(heads)[..., backbone.image_positions].cpu().numpy()
        earlier, written = written, []
        for at, (row, token) in enumerate(zip(rows.tolist(), tokens.tolist(), strict=True)):
            prompt, chance = prompts[at // beam], chances[row, token].exp().item()
            shares = () if choosing is None else _shares(choosing[row], backbone, prompt)
            written.append([*earlier[row], Token(token, chance, attention[at], shares)])
    best = [finished[at][1] if at in finished else written[at * beam] for at in range(len(prompts))]
    return best, barred


def _shares(attention: Tensor, backbone: Backbone, prompt: Prompt) -> tuple[float, ...]:
    """Out of all that goes to the photo and the context."""
    sums = torch.stack([attention[s].sum() for s in (backbone.image_positions, *prompt.spans)])
    return tuple((sums[1:] / sums.sum()).tolist())
