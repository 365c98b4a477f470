"""AoANet, as training and checkpoints see it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import geometric_mean
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from qacap.caption import Caption, Word
from qacap.errors import SettingError
from qacap.models.aoanet.beam import beam_search
from qacap.models.aoanet.decoder import Decoder
from qacap.models.aoanet.refiner import Refiner
from qacap.models.aoanet.settings import AoaSettings
from qacap.models.aoanet.vocabulary import STOP, Vocabulary, extended
from qacap.models.network import Network, Prediction
from qacap.models.regions import GRID_SIDE, Regions
from qacap.models.runtime import Runtime

_NO_TARGET = -1
_PHOTOS_FOR_STATISTICS = 512


class AoaNetwork(Network):
    settings: AoaSettings
    decode_batch_size = 64

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = AoaSettings.parse(settings, "network")
        self._runtime = runtime
        self._vocabulary = Vocabulary(chosen.vocabulary)
        self._refiner = Refiner(chosen)
        self._decoder = Decoder(chosen, len(self._vocabulary.words))
        parts = {"refiner": self._refiner, "decoder": self._decoder}
        self.weights = nn.ModuleDict(parts).to(runtime.device)
        self._regions = Regions(runtime, chosen.backbone, chosen.revision)
        self.encoder_id = self._regions.encoder_id

    @classmethod
    def settings_for(cls, settings: dict[str, Any], captions: Iterable[str]) -> dict[str, Any]:
        chosen = AoaSettings.parse(settings, "network")
        vocabulary = extended(chosen.vocabulary, captions, chosen.min_count)
        if not vocabulary:
            raise SettingError(
                f"No word is in the captions {chosen.min_count} times. Lower network.min_count."
            )
        return settings | {"vocabulary": vocabulary}

    def prepare(self, features: Iterable[Tensor]) -> None:
        self._refiner.standardise_by(torch.stack(list(islice(features, _PHOTOS_FOR_STATISTICS))))

    def encode(self, photo: Image.Image) -> Tensor:
        return self._regions.encode(photo)

    def predict(self, features: Tensor, captions: Sequence[Sequence[str]]) -> Prediction:
        """A photo's captions are rows that share its regions."""
        targets = self._targets(captions).to(features.device)
        previous = nn.functional.pad(targets[..., :-1].clamp(min=0), (1, 0), value=STOP)
        real = targets != _NO_TARGET
        dtype = self._runtime.dtype
        with torch.autocast(features.device.type, dtype, enabled=dtype != torch.float32):
            regions = self._refiner(features)
            seen, state = self._decoder.start(regions, rows=targets.shape[1])
            contexts = []
            for embedded in self._decoder.embed(previous).unbind(2):
                state, _ = self._decoder.step(seen, state, embedded)
                contexts.append(state.context)
            logits = self._decoder.logits(torch.stack(contexts, dim=2)[real])
        return Prediction(regions, logits, targets[real])

    @torch.inference_mode()
    def decode(self, features: Tensor, peers: Sequence[Network] = ()) -> list[list[Caption]]:
        regions = self._refiner(features.to(self._runtime.device))
        best = beam_search(self._decoder, regions, self.settings.beam, self.settings.max_words)
        captions = list(map(self._to_caption, best.words, best.probabilities, best.attention))
        return [captions, *(peer.decode(features)[0] for peer in peers)]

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

    def _to_caption(self, numbers: Tensor, probabilities: Tensor, attention: Tensor) -> Caption:
        listed = [*numbers.tolist(), STOP]
        texts = [self._vocabulary.words[number] for number in listed[: listed.index(STOP)]]
        texts[0] = texts[0].capitalize()
        texts[-1] += "." if len(texts) < len(numbers) else "…"  # cut off at `max_words`
        confidences = probabilities[: len(texts)].tolist()
        # The first region is the whole photo, which says nothing of where.
        cells = attention[:, 1:] / attention[:, 1:].sum(dim=1, keepdim=True)
        words = map(Word, texts, confidences, cells.view(-1, GRID_SIDE, GRID_SIDE).numpy())
        return Caption(" ".join(texts), geometric_mean(confidences), tuple(words))
