"""Applying a calibration: from a model's own probabilities to the chance of being right."""

from dataclasses import replace

from qacap.caption import Caption
from qacap.errors import QacapError
from qacap.evidence.flaw_detector import known_detectors
from qacap.evidence.gathering import PhotoEvidence
from qacap.safety.calibration import Calibration, Scale
from qacap.safety.signals import KNOWN_SIGNALS, Signals, read_signals


def with_confidence(caption: Caption, evidence: PhotoEvidence, calibration: Calibration) -> Caption:
    """Calibrate a caption and its words. The model's own figures move to `raw_confidence`."""
    words = caption.words
    if scale := calibration.word:
        _, of_words = _signals_for(scale, caption, evidence)
        words = tuple(
            replace(word, confidence=scale.chance(signals), raw_confidence=word.confidence)
            for word, signals in zip(words, of_words, strict=True)
        )
    whole, _ = _signals_for(calibration.caption, caption, evidence)
    chance, raw = calibration.caption.chance(whole), caption.confidence
    return replace(caption, confidence=chance, raw_confidence=raw, words=words, is_calibrated=True)


def require_what_it_was_fitted_on(calibration: Calibration) -> None:
    """Refuse a calibration that names a signal or a flaw detector of some later qacap."""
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


def _signals_for(
    scale: Scale, caption: Caption, evidence: PhotoEvidence
) -> tuple[Signals, list[Signals]]:
    return read_signals(caption, evidence, scale.signal_versions, scale.flaw_detector)
