"""What the language model reads before it writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from qacap.context import ContextExcerpt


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
