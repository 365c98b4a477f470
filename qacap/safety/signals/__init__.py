"""The signals that a calibration weighs: numbers that say whether a caption is likely right.

To add one, write its function in a new file and list it in `SIGNALS`. Stored calibrations name
each signal with its version, so a signal is never edited. List its new version, and move the old
one to `_RETIRED`.
"""

from collections.abc import Callable, Mapping

from qacap.caption import Caption
from qacap.evidence.flaw_detector import CURRENT_DETECTOR, FlawDetector, load_detector
from qacap.evidence.gathering import PhotoEvidence
from qacap.safety.signals import (
    answer,
    consensus,
    length,
    photo_fit,
    print_support,
    probability,
    unrecognisable,
    words,
)

# One signal can give several named values.
Signals = Mapping[str, float]
Measure = Callable[[Caption, PhotoEvidence, FlawDetector], Signals]

# By name and version. A new calibration is fitted on all of these.
SIGNALS: dict[tuple[str, int], Measure] = {
    ("probability", 1): probability.measure,
    ("photo_fit", 1): photo_fit.measure,
    ("unrecognisable", 1): unrecognisable.measure,
    ("consensus", 1): consensus.measure,
    ("print_support", 1): print_support.measure,
}
# The same for answers to questions.
ANSWER_SIGNALS: dict[tuple[str, int], Measure] = {
    ("answer", 1): answer.measure,
    ("photo_fit", 1): photo_fit.measure,
    ("unrecognisable", 1): unrecognisable.measure,
}
_RETIRED: dict[tuple[str, int], Measure] = {
    ("length", 1): length.measure,
}
KNOWN_SIGNALS = SIGNALS | ANSWER_SIGNALS | _RETIRED
CURRENT_VERSIONS, ANSWER_VERSIONS = dict(SIGNALS.keys()), dict(ANSWER_SIGNALS.keys())


def read_signals(
    caption: Caption,
    evidence: PhotoEvidence,
    versions: Mapping[str, int] = CURRENT_VERSIONS,
    detector: str = CURRENT_DETECTOR,
) -> tuple[Signals, list[Signals]]:
    """Measure a caption as its model wrote it: the signals of the whole, and those of each word."""
    whole: dict[str, float] = {}
    for signal in versions.items():
        whole |= KNOWN_SIGNALS[signal](caption, evidence, load_detector(detector))
    return whole, [own | whole for own in words.measure_each(caption)]
