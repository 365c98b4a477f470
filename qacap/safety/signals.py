"""The evidence that a calibration weighs. Stored calibrations name these, so none may change."""

import re
from collections.abc import Mapping
from math import log

from qacap.caption import Caption
from qacap.evidence.flaw_detector import shipped_detector
from qacap.evidence.gathering import PhotoEvidence
from qacap.models.encoders.siglip_text import embed_text

Signals = Mapping[str, float]

_NEAREST_TO_CERTAIN = 1e-4
# Long captions go wrong more often, but "A blurry photo" must earn nothing for being short.
_FEWEST_WORDS = 9
_GRAMMAR = re.compile(
    "a|an|the|of|in|on|at|to|with|and|is|are|by|for|from|next|its|his|her|their|it|that|there|"
    "has|while|as|some|near|into|up|down",
    re.IGNORECASE,
)


def read_signals(caption: Caption, evidence: PhotoEvidence) -> tuple[Signals, list[Signals]]:
    """Those of a caption as its model wrote it, and those of each word."""
    whole = _caption_signals(caption, evidence)
    return whole, _word_signals(caption, whole)


def _caption_signals(caption: Caption, evidence: PhotoEvidence) -> Signals:
    text = embed_text(caption.text).numpy()
    return {
        "probability": log(_bounded(caption.confidence)),
        "length": log(1 + max(len(caption.words), _FEWEST_WORDS)),
        "fit_to_photo": float(text @ evidence.embedding),
        # A bland caption fits any photo.
        "fit_to_any_photo": float(text @ shipped_detector().usual_photo),
        "unrecognisable": shipped_detector().flaws(evidence)["unrecognisable"],
    }


def _word_signals(caption: Caption, whole: Signals) -> list[Signals]:
    signals: list[Signals] = []
    for at, word in enumerate(caption.words):
        odds = log(_bounded(word.confidence) / (1 - _bounded(word.confidence)))
        grammar = float(bool(_GRAMMAR.fullmatch(word.text)))
        own = {
            "word_odds": odds,
            "word_probability": _bounded(word.confidence),
            "grammar": grammar,
            "grammar_odds": grammar * odds,
            "article": float(word.text.lower() in ("a", "an")),
            "first": float(at == 0),
            "place": log(1 + at),
        }
        signals.append(own | dict(whole))
    return signals


def _bounded(probability: float | None) -> float:
    if probability is None:
        return 0.5
    return min(max(probability, _NEAREST_TO_CERTAIN), 1 - _NEAREST_TO_CERTAIN)
