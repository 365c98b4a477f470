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


class Branches:
    """Each prompt with all its continuations in one row, where a token sees only its ancestors.

    With a row for each, every step would copy the keys and values of the whole prompt many times.
    """

    def __init__(
        self, backbone: Backbone, adapters: Sequence[Adapter], prompts: Sequence[Prompt]
    ) -> None:
        self._backbone = backbone
        self.decoder = (GraphDecoder if backbone.graph else Decoder)(backbone, adapters)
        embedded, real = padded(prompts)
        self._visible, positions = real[:, None], real.cumsum(1) - 1
        self.decoder.read(embedded, positions, self._visible.repeat(1, real.shape[1], 1).tril())

    def grow(self, parents: Tensor, tokens: Tensor) -> None:
        """Both are (prompts, branches): each new branch is an earlier one, and one more token."""
        prompts, branches = tokens.shape
        ancestors = self._visible.take_along_dim(parents[..., None], dim=1)
        own = torch.eye(branches, dtype=torch.bool, device=tokens.device).expand(prompts, -1, -1)
        self._visible = torch.cat([ancestors, own], dim=2)
        self.decoder.read(self._backbone.embed(tokens), ancestors.sum(2), self._visible, branches)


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

    Its answer is the likeliest that `beam` branches find. No answer opens with the barred token,
    whose chance for each prompt is given too.
    """
    tree = Branches(backbone, adapters, prompts)
    has_context, end = any(prompt.spans for prompt in prompts), backbone.end_token
    written: list[list[list[Token]]] = [[[]] for _ in prompts]  # by prompt and branch
    scores = torch.zeros(len(prompts), 1, device=backbone.device)  # log probabilities
    finished: dict[int, tuple[float, list[Token]]] = {}
    barred = [0.0] * len(prompts)
    for step in range(most_tokens):
        chances = tree.decoder.logits().log_softmax(-1)  # (prompts, branches, vocabulary)
        if step == 0 and barred_opening is not None:
            barred = chances[:, 0, barred_opening].exp().tolist()
            chances[..., [barred_opening, end]] = -torch.inf
        totals = scores[..., None] + chances
        ending, endings = totals[..., end].max(1)
        totals[..., end] = -torch.inf
        scores, places = totals.flatten(1).topk(beam)
        for at, (score, branch) in enumerate(zip(ending.tolist(), endings.tolist(), strict=True)):
            if score >= scores[at, -1] and (at not in finished or score > finished[at][0]):
                finished[at] = score, written[at][branch]
        # A caption only grows less likely, so no branch can overtake one that is ahead of them all.
        if sum(score >= scores[at, 0] for at, (score, _) in finished.items()) == len(prompts):
            break
        parents, tokens = places // chances.shape[-1], places % chances.shape[-1]
        # A word is taken from the context while it is predicted,
        choosing = tree.decoder.attention(_SHARE_HEADS).mean(2) if has_context else None
        tree.grow(parents, tokens)
        # but it looks at its object when it is read back.
        attention = tree.decoder.attention(heads)[..., backbone.image_positions].cpu().numpy()
        chosen = chances.flatten(1).gather(1, places).exp().tolist()
        for at, prompt in enumerate(prompts):
            earlier, written[at] = written[at], []
            grown = zip(parents[at].tolist(), tokens[at].tolist(), chosen[at], strict=True)
            for (parent, token, chance), looked in zip(grown, attention[at], strict=True):
                shares = () if choosing is None else _shares(choosing[at, parent], backbone, prompt)
                written[at].append([*earlier[parent], Token(token, chance, looked, shares)])
    best = [finished[at][1] if at in finished else written[at][0] for at in range(len(prompts))]
    return best, barred


def _shares(attention: Tensor, backbone: Backbone, prompt: Prompt) -> tuple[float, ...]:
    """Out of all that goes to the photo and the context."""
    sums = torch.stack([attention[s].sum() for s in (backbone.image_positions, *prompt.spans)])
    return tuple((sums[1:] / sums.sum()).tolist())
