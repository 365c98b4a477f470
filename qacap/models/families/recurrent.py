"""What AoANet and the context GRU share: they read SigLIP's regions and write whole words."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import geometric_mean
from typing import Any, ClassVar

import torch
from PIL import Image
from pydantic import Field
from torch import Tensor, nn

from qacap.caption import Caption, Word
from qacap.context import ContextExcerpt
from qacap.errors import SettingError
from qacap.models.encoders.siglip import REPO, REVISION, WIDTH
from qacap.models.encoders.siglip_regions import GRID_SIDE, REGIONS, Regions
from qacap.models.network import NO_TARGET, Network, Prediction
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import without_loops
from qacap.settings import Settings

# `STOP` also opens a caption.
STOP, UNKNOWN = 0, 1
_WORD = re.compile(r"\w+(?:['.-]\w+)*")

# What the decoder attends to. It is worked out once for each photo.
Memory = tuple[Tensor, ...]
# Each is (photos, rows, width), and the last predicts the next word. A photo's rows are its
# captions, or its beams.
State = tuple[Tensor, ...]
Start = tuple[Memory, State]

_PHOTOS_FOR_STATISTICS = 512


class WordSettings(Settings):
    backbone: str = REPO
    revision: str = REVISION
    beam: int = Field(2, ge=1, le=32)
    max_words: int = Field(16, ge=1, le=128)
    # Training adds each word that it sees at least `min_count` times.
    min_count: int = Field(5, ge=1)
    vocabulary: str = ""


class Vocabulary:
    def __init__(self, words: str) -> None:
        self.words = ["<stop>", "<unknown>", *words.split()]
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def numbers(self, text: str) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in _split(text)]


def extended(words: str, captions: Iterable[str], min_count: int) -> str:
    """New words go last, so that a pretrained model's rows keep their meaning."""
    counts = Counter(word for caption in captions for word in _split(caption))
    common = {word for word, count in counts.items() if count >= min_count}
    return " ".join([*words.split(), *sorted(common.difference(words.split()))])


def _split(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


class Dropout(nn.Dropout):
    """Draws eight masks from each random number. torch's own takes a third of a CPU's step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * 256)
        if not (self.training and dropped):
            return input
        draws = input.new_empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: input.numel()].view(input.shape) >= dropped
        return input * kept.view(torch.uint8).to(input.dtype).mul_(256 / (256 - dropped))


class RegionProjection(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(REGIONS, WIDTH))
        self.spread = nn.Buffer(torch.ones(WIDTH))
        self.projection = nn.Linear(WIDTH, width)

    def standardise_by(self, features: Tensor) -> None:
        """Most of a SigLIP feature is the same in every photo, which slows learning badly."""
        self.centre.copy_(features.float().mean(dim=0))
        self.spread.copy_((features.float() - self.centre.cpu()).std(dim=(0, 1)).clamp(min=0.01))

    def project(self, features: Tensor) -> Tensor:
        """(photos, regions, 768) in, (photos, regions, width) out."""
        regions: Tensor = self.projection((features - self.centre) / self.spread)
        return regions.float()


class WordDecoder(nn.Module, ABC):
    embedding: nn.Embedding
    output: nn.Linear
    dropout: Dropout

    @abstractmethod
    def step(self, memory: Memory, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        """Read a word in each row, and give the new state and attention (photos, rows, places)."""

    def embed(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.embedding(words))
        return embedded

    def logits(self, predicting: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dropout(predicting))
        return logits.float()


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


class WordNetwork(Network):
    settings_type: ClassVar[type[WordSettings]]
    settings: WordSettings
    decode_batch_size = 64
    _encoder: RegionProjection
    _decoder: WordDecoder
    _search: BeamSearch

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = self.settings_type.parse(settings, "network")
        self._runtime = runtime
        self._vocabulary = Vocabulary(chosen.vocabulary)
        self._regions = Regions(runtime, chosen.backbone, chosen.revision)
        self.encoder_id = self._regions.encoder_id
        self.encode_batch_size = self._regions.encode_batch_size

    @abstractmethod
    def _start(
        self, features: Tensor, readings: Sequence[ContextExcerpt], rows: int
    ) -> tuple[Tensor, Start]:
        """The encoded regions, and the decoder's start."""

    def _read(self, context: str) -> ContextExcerpt:
        return ContextExcerpt()

    @classmethod
    def settings_for(cls, settings: dict[str, Any], captions: Iterable[str]) -> dict[str, Any]:
        chosen = cls.settings_type.parse(settings, "network")
        vocabulary = extended(chosen.vocabulary, captions, chosen.min_count)
        if not vocabulary:
            raise SettingError(
                f"No word is in the captions {chosen.min_count} times. Lower network.min_count."
            )
        return settings | {"vocabulary": vocabulary}

    def prepare(self, features: Iterable[Tensor]) -> None:
        self._encoder.standardise_by(torch.stack(list(islice(features, _PHOTOS_FOR_STATISTICS))))

    def encode(self, photo: Image.Image) -> Tensor:
        return self._regions.encode(photo)

    def encode_batch(self, photos: Sequence[Image.Image]) -> Tensor:
        return self._regions.encode_batch(photos)

    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """A photo's captions are rows that share its regions."""
        readings = list(map(self._read, contexts or [""] * len(features)))
        targets = self._targets(captions).to(features.device)
        previous = nn.functional.pad(targets[..., :-1].clamp(min=0), (1, 0), value=STOP)
        real = targets != NO_TARGET
        dtype = self._runtime.dtype
        with torch.autocast(features.device.type, dtype, enabled=dtype != torch.float32):
            regions, (memory, state) = self._start(features, readings, rows=targets.shape[1])
            predicting = []
            for embedded in self._decoder.embed(previous).unbind(2):
                state, _ = self._decoder.step(memory, state, embedded)
                predicting.append(state[-1])
            logits = self._decoder.logits(torch.stack(predicting, dim=2)[real])
        return Prediction(regions, logits, targets[real])

    @torch.inference_mode()
    def decode(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Caption]:
        readings = list(map(self._read, contexts or [""] * len(features)))
        _, start = self._start(features.to(self._runtime.device), readings, self.settings.beam)
        best = self._search(self._decoder, start)
        return list(map(self._to_caption, best.words, best.probabilities, best.attention, readings))

    def _targets(self, captions: Sequence[Sequence[str]]) -> Tensor:
        """Photos by captions by steps."""
        limit = self.settings.max_words
        numbered = [
            [[*self._vocabulary.numbers(text)[:limit], STOP] for text in texts]
            for texts in captions
        ]
        rows = max(map(len, numbered))
        steps = max(len(row) for photo in numbered for row in photo)
        padded = [photo + [[]] * (rows - len(photo)) for photo in numbered]
        return torch.tensor(
            [[row + [NO_TARGET] * (steps - len(row)) for row in photo] for photo in padded]
        )

    def _to_caption(
        self, numbers: Tensor, probabilities: Tensor, attention: Tensor, reading: ContextExcerpt
    ) -> Caption:
        listed = [*numbers.tolist(), STOP]
        texts = [self._vocabulary.words[number] for number in listed[: listed.index(STOP)]]
        texts[0] = texts[0].capitalize()
        texts[-1] += "." if len(texts) < len(numbers) else "…"  # cut off at `max_words`
        confidences = probabilities[: len(texts)].tolist()
        # The first region is the whole photo, which says nothing of where.
        cells = attention[:, 1:REGIONS] / attention[:, 1:REGIONS].sum(dim=1, keepdim=True)
        grids = cells.view(-1, GRID_SIDE, GRID_SIDE).numpy()
        on_context = attention[:, REGIONS : REGIONS + len(reading.words)].tolist()
        words = tuple(
            Word(text, confidence, grid, context_attention=tuple(shares))
            for text, confidence, grid, shares in zip(
                texts, confidences, grids, on_context, strict=False
            )
        )
        caption = Caption(" ".join(texts), geometric_mean(confidences), words)
        return reading.noted_on(without_loops(caption))
