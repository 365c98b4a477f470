"""Beam search that keeps each word's probability and attention."""

from dataclasses import dataclass

import torch
from torch import Tensor

from qacap.models.families.recurrent.decoder import Start, WordDecoder
from qacap.models.families.recurrent.vocabulary import STOP, UNKNOWN


@dataclass(frozen=True)
class BestBeams:
    """Photos by steps. A caption ends before its first `STOP`."""

    words: Tensor
    probabilities: Tensor
    attention: Tensor  # and by cells


@dataclass(frozen=True)
class BeamSearch:
    """Finds the likeliest captions, with no unknown word and none empty."""

    max_words: int
    # Yan's gamma: a caption with fewer words is penalised. 0 is no penalty.
    brevity: int = 0
    block_repeats: bool = False

    def __call__(self, decoder: WordDecoder, start: Start) -> BestBeams:
        memory, state = start
        count, beam, _ = state[0].shape
        photos = torch.arange(count, device=state[0].device)[:, None]
        words = photos.new_full((count, beam), STOP)
        # All beams start alike, so only one may grow at first.
        scores = state[0].new_full(words.shape, -torch.inf)
        scores[:, 0] = 0
        history: list[Tensor] = []
        for _ in range(self.max_words):
            state, attention = decoder.step(memory, state, decoder.embed(words))
            gains = decoder.logits(state[-1]).log_softmax(-1)
            self._forbid(gains, history[0] if history else None)
            scores, chosen = (scores[..., None] + gains).flatten(1).topk(beam)
            parents, words = chosen // gains.shape[-1], chosen % gains.shape[-1]
            state = tuple(part[photos, parents] for part in state)
            latest = words, gains[photos, parents, words].exp(), attention[photos, parents]
            grown = [part[:, :, None] for part in latest]
            history = [
                torch.cat([before[photos, parents], now], dim=2)
                for before, now in zip(history, grown, strict=False)
            ] or grown
            # With no penalty, a longer caption cannot overtake the best.
            if ((words if self.brevity else words[:, 0]) == STOP).all():
                break
        if self.brevity:
            lengths = (history[0] != STOP).sum(-1)
            scores = scores * (1 - lengths / self.brevity).exp().clamp(min=1)
        best = scores.argmax(1)
        return BestBeams(*(part[photos[:, 0], best].cpu() for part in history))

    def _forbid(self, gains: Tensor, written: Tensor | None) -> None:
        gains[..., UNKNOWN] = -torch.inf
        if written is None:
            gains[..., STOP] = -torch.inf
            return
        last = written[..., -1:]
        if self.block_repeats:
            # Neither the last word again, nor any word that has followed it before.
            followers = written[..., 1:].where(written[..., :-1] == last, last)
            gains.scatter_(-1, torch.cat([followers, last], dim=-1), -torch.inf)
        ended = last[..., 0] == STOP
        gains[ended] = -torch.inf
        gains[..., STOP].masked_fill_(ended, 0)
