"""A small network that reads SigLIP's regions and writes whole words."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import geometric_mean
from typing import Any, ClassVar

import torch
from PIL import Image
from torch import Tensor, nn

from qacap.caption import Caption, Word
from qacap.context import ContextExcerpt
from qacap.errors import SettingError
from qacap.models.encoders.siglip_regions import GRID_SIDE, REGIONS, Regions
from qacap.models.families.recurrent.beam import BeamSearch
from qacap.models.families.recurrent.decoder import Start, WordDecoder
from qacap.models.families.recurrent.projection import RegionProjection
from qacap.models.families.recurrent.settings import WordSettings
from qacap.models.families.recurrent.vocabulary import STOP, Vocabulary, extended
from qacap.models.network import Network, Prediction
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import without_loops

_NO_TARGET = -1
_PHOTOS_FOR_STATISTICS = 512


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
        real = targets != _NO_TARGET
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
    def decode(
        self, features: Tensor, peers: Sequence[Network] = (), contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        readings = list(map(self._read, contexts or [""] * len(features)))
        _, start = self._start(features.to(self._runtime.device), readings, self.settings.beam)
        best = self._search(self._decoder, start)
        own = list(map(self._to_caption, best.words, best.probabilities, best.attention, readings))
        return [own, *(peer.decode(features, (), contexts)[0] for peer in peers)]

    def decodes_with(self, other: Network) -> bool:
        return other.encoder_id == self.encoder_id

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
            [[row + [_NO_TARGET] * (steps - len(row)) for row in photo] for photo in padded]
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
