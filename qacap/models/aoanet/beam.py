"""Beam search that keeps each word's probability and attention."""

from dataclasses import dataclass

import torch
from torch import Tensor

from qacap.models.aoanet.decoder import Decoder, State
from qacap.models.aoanet.vocabulary import STOP, UNKNOWN


@dataclass(frozen=True)
class BestBeams:
    """Photos by steps. A caption ends before its first `STOP`."""

    words: Tensor
    probabilities: Tensor
    attention: Tensor  # and by regions


def beam_search(decoder: Decoder, regions: Tensor, beam: int, max_words: int) -> BestBeams:
    """Find the likeliest captions, with no length penalty, no unknown word and none empty."""
    seen, state = decoder.start(regions, beam)
    photos = torch.arange(len(regions), device=regions.device)[:, None]
    words = photos.new_full((len(regions), beam), STOP)
    # All beams start alike, so only one may grow at first.
    scores = regions.new_full(words.shape, -torch.inf)
    scores[:, 0] = 0
    history: list[Tensor] = []
    for step in range(max_words):
        state, attention = decoder.step(seen, state, decoder.embed(words))
        gains = decoder.logits(state.context).log_softmax(-1)
        gains[..., UNKNOWN] = -torch.inf
        if step:
            ended = words == STOP
            gains[ended] = -torch.inf
            gains[..., STOP].masked_fill_(ended, 0)
        else:
            gains[..., STOP] = -torch.inf
        scores, chosen = (scores[..., None] + gains).flatten(1).topk(beam)
        parents, words = chosen // gains.shape[-1], chosen % gains.shape[-1]
        state = State(*(part[photos, parents] for part in state))
        latest = words, gains[photos, parents, words].exp(), attention.mean(1)[photos, parents]
        grown = [part[:, :, None] for part in latest]
        history = [
            torch.cat([before[photos, parents], now], dim=2)
            for before, now in zip(history, grown, strict=False)
        ] or grown
        if (words[:, 0] == STOP).all():
            break
    return BestBeams(*(part[:, 0].cpu() for part in history))
