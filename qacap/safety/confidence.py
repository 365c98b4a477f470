"""Applying a calibration: from a model's own probabilities to the chance of being right.

The signals run models, so they are imported only for a caption whose chances are not in the cache.
"""

from dataclasses import replace

from pydantic import TypeAdapter

from qacap.caption import Caption
from qacap.errors import QacapError
from qacap.evidence.flaw_detector import known_detectors
from qacap.evidence.gathering import PhotoEvidence
from qacap.models.cache import Shelf, View, code_hash, runtime_name
from qacap.safety.calibration import Calibration

# The caption's chance of being right, each word's, and the chance that people cannot tell.
_Chances = tuple[float, list[float] | None, float | None]

_CHANCES: Shelf[_Chances] = Shelf(
    "confidences",
    TypeAdapter(_Chances),
    lambda: f"{runtime_name()} {code_hash('safety', 'evidence', 'models/encoders')}",
)


def with_confidence(
    caption: Caption, evidence: PhotoEvidence, calibration: Calibration, view: View | None = None
) -> Caption:
    """Calibrate a caption and its words. The model's own figures move to `raw_confidence`."""

    def compute() -> _Chances:
        return _chances(caption, evidence, calibration)

    chance, of_words, unanswerable = (
        _CHANCES.get(view, compute, _about(caption, calibration)) if view else compute()
    )
    words = caption.words
    if of_words is not None:
        words = tuple(
            replace(word, confidence=own, raw_confidence=word.confidence)
            for word, own in zip(words, of_words, strict=True)
        )
    return replace(
        caption,
        confidence=chance,
        raw_confidence=caption.confidence,
        words=words,
        is_calibrated=True,
        unanswerable=unanswerable,
    )


def has_confidence(caption: Caption, calibration: Calibration, view: View) -> bool:
    """Whether the cache holds what `with_confidence` needs."""
    return _CHANCES.holds(view, _about(caption, calibration))


def load_signals(calibration: Calibration) -> None:
    """Load what a calibration needs, or refuse one that some later qacap fitted."""
    from qacap.models.encoders.siglip_text import load_text_encoder
    from qacap.models.runtime.precision import Runtime
    from qacap.safety.signals import KNOWN_SIGNALS

    for scale in filter(None, (calibration.caption, calibration.word)):
        unknown = scale.signal_versions.items() - KNOWN_SIGNALS.keys()
        lacking = [f"version {version} of the signal {name}" for name, version in sorted(unknown)]
        if scale.flaw_detector not in known_detectors():
            lacking.append(f"the flaw detector {scale.flaw_detector}")
        if lacking:
            raise QacapError(
                f"The calibration was fitted on {' and '.join(lacking)}, which this qacap lacks. "
                "Upgrade qacap, or run `qacap calibrate` again."
            )
    if "photo_fit" in calibration.caption.signal_versions:
        load_text_encoder(Runtime.best())


def _chances(caption: Caption, evidence: PhotoEvidence, calibration: Calibration) -> _Chances:
    from qacap.safety.signals import read_signals

    scale, word = calibration.caption, calibration.word
    whole, _ = read_signals(caption, evidence, scale.signal_versions, scale.flaw_detector)
    unanswerable = calibration.unanswerable.chance(whole) if calibration.unanswerable else None
    if word is None:
        return scale.chance(whole), None, unanswerable
    _, of_words = read_signals(caption, evidence, word.signal_versions, word.flaw_detector)
    return scale.chance(whole), list(map(word.chance, of_words)), unanswerable


def _about(caption: Caption, calibration: Calibration) -> object:
    return caption, calibration.caption, calibration.word, calibration.unanswerable
