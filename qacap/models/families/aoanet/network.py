"""AoANet, as training and checkpoints see it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from qacap.context import ContextExcerpt
from qacap.models.families.aoanet.decoder import AoaDecoder
from qacap.models.families.aoanet.refiner import Refiner
from qacap.models.families.aoanet.settings import AoaSettings
from qacap.models.families.recurrent.beam import BeamSearch
from qacap.models.families.recurrent.decoder import Start
from qacap.models.families.recurrent.network import WordNetwork
from qacap.models.runtime.precision import Runtime


class AoaNetwork(WordNetwork):
    settings_type = AoaSettings
    settings: AoaSettings
    _decoder: AoaDecoder

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        self._encoder = Refiner(self.settings)
        self._decoder = AoaDecoder(self.settings, len(self._vocabulary.words))
        self._search = BeamSearch(self.settings.max_words)
        parts = {"refiner": self._encoder, "decoder": self._decoder}
        self.weights = nn.ModuleDict(parts).to(runtime.device)

    def _start(
        self, features: Tensor, readings: Sequence[ContextExcerpt], rows: int
    ) -> tuple[Tensor, Start]:
        regions = self._encoder(features)
        return regions, self._decoder.start(regions, rows)
