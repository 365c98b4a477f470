"""Yan's visual-textual fusion model, as training and checkpoints see it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from qacap.context import ContextExcerpt, first_words
from qacap.models.encoders.siglip_regions import REGIONS
from qacap.models.families.context_gru.decoder import GruDecoder
from qacap.models.families.context_gru.fusion import Fusion
from qacap.models.families.context_gru.settings import GruSettings
from qacap.models.families.recurrent.beam import BeamSearch
from qacap.models.families.recurrent.decoder import Start
from qacap.models.families.recurrent.network import WordNetwork
from qacap.models.runtime.precision import Runtime


class GruNetwork(WordNetwork):
    """A GRU that attends to a photo's regions and to the words of its context."""

    settings_type = GruSettings
    settings: GruSettings
    _decoder: GruDecoder

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        chosen = self.settings
        self.reads_context = chosen.context_words > 0
        self._encoder = Fusion(chosen)
        self._decoder = GruDecoder(chosen, len(self._vocabulary.words))
        self._search = BeamSearch(chosen.max_words, chosen.brevity, block_repeats=True)
        parts = {"fusion": self._encoder, "decoder": self._decoder}
        self.weights = nn.ModuleDict(parts).to(runtime.device)

    def _read(self, context: str) -> ContextExcerpt:
        return first_words(context if self.reads_context else "", self.settings.context_words)

    def _start(
        self, features: Tensor, readings: Sequence[ContextExcerpt], rows: int
    ) -> tuple[Tensor, Start]:
        fused, padding = self._encoder(features, readings)
        return fused[:, :REGIONS], self._decoder.start(fused, padding, rows)
