"""The signals that a calibration weighs: numbers that say whether a caption is likely right.

To add one, write its function and list it in `SIGNALS`. Stored calibrations name each signal with
its version, so a signal is never edited. List its new version, and move the old one to `_RETIRED`.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from math import log
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from qacap.caption import Caption
from qacap.evidence.flaw_detector import CURRENT_DETECTOR, FlawDetector, load_detector
from qacap.evidence.gathering import PhotoEvidence
from qacap.metrics.vqa import is_declined
from qacap.models.encoders.siglip_text import embed_text

# One signal can give several named values.
Signals = Mapping[str, float]
Measure = Callable[[Caption, PhotoEvidence, FlawDetector], Signals]

# Calibrations depend on this file. Other maps would be another version of the signal.
CONSENSUS_MAPS = Path(__file__).with_name("consensus-1.safetensors")
GRAMMAR = re.compile(
    "a|an|the|of|in|on|at|to|with|and|is|are|by|for|from|next|its|his|her|their|it|that|there|"
    "has|while|as|some|near|into|up|down",
    re.IGNORECASE,
)
_NEAREST_TO_CERTAIN = 1e-4
_SHORTEST_WORD = 4


def _probability(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """The captioner's own probability for its caption."""
    return {"probability": log(bounded(caption.confidence))}


def _photo_fit(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """How well SigLIP finds that the caption fits the photo. A fluent invention fits badly."""
    text = embed_text(caption.text).numpy()
    return {
        "fit_to_photo": float(text @ evidence.embedding),
        # A bland caption fits any photo.
        "fit_to_any_photo": float(text @ detector.usual_photo),
    }


def _unrecognisable(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """The chance that nothing can be made out in the photo."""
    # Not `evidence.flaws`, which may come from a later detector than the calibration's.
    flaws = detector.flaws(evidence.embedding, evidence.measures)
    return {"unrecognisable": flaws["unrecognisable"]}


def _consensus(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """How close the caption is to what people would probably write of the photo.

    A caption can fit a photo and still miss what people would say of it. Two linear maps take
    SigLIP's embeddings into the sentence encoder's space: one from a photo to the mean meaning of
    people's captions of it, and one from a sentence to its own meaning.
    `scripts/build/consensus.py` fits them.
    """
    expected = _meaning("photo", evidence.embedding)
    return {"consensus": float(expected @ _meaning("text", embed_text(caption.text).numpy()))}


def _print_support(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """Whether the print in the photo bears out the names and numbers in the caption.

    It finds them by a rule of its own, which must never change while calibrations depend on it.
    """
    printed = _letters(_all_print(evidence))
    words = [re.sub(r"['’]s\b", "", word) for word in caption.text.split()[1:]]
    names = [_letters(word) for word in words if re.match(r"\W*[A-Z\d]", word)]
    long_words = [each for each in map(_letters, words) if len(each) >= _SHORTEST_WORD]
    return {
        "has_unread_name": float(any(name not in printed for name in names if name != "tv")),
        "words_read": log(1 + sum(word in printed for word in long_words)),
        "amount_of_print": log(1 + len(printed)),
    }


def _answer(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """What the model's own chances, and the print, say of a short answer."""
    # Other people's models give no such chance, and only say that they cannot tell.
    declines = caption.unanswerable is None and is_declined(caption.text)
    printed = re.sub(r"\W", "", _all_print(evidence).casefold())
    words = [re.sub(r"\W", "", word) for word in caption.text.casefold().split()]
    return {
        "answer_odds": _log_odds(caption.confidence),
        "unanswerable_odds": _log_odds(1 if declines else caption.unanswerable),
        "answer_words": log(1 + len(words)),
        "answer_was_read": float(len("".join(words)) > 2 and all(w in printed for w in words)),
    }


def _length(caption: Caption, evidence: PhotoEvidence, detector: FlawDetector) -> Signals:
    """Retired, and kept for the calibrations that were fitted on it.

    Length says little that the other signals do not, and it rewards a short, bland caption. The
    floor of nine words hides that, and has no sound basis.
    """
    return {"length": log(1 + max(len(caption.words), 9))}


# By name and version. A new calibration is fitted on all of these.
SIGNALS: dict[tuple[str, int], Measure] = {
    ("probability", 1): _probability,
    ("photo_fit", 1): _photo_fit,
    ("unrecognisable", 1): _unrecognisable,
    ("consensus", 1): _consensus,
    ("print_support", 1): _print_support,
}
# The same for answers to questions.
ANSWER_SIGNALS: dict[tuple[str, int], Measure] = {
    ("answer", 1): _answer,
    ("photo_fit", 1): _photo_fit,
    ("unrecognisable", 1): _unrecognisable,
}
_RETIRED: dict[tuple[str, int], Measure] = {
    ("length", 1): _length,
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
    return whole, [own | whole for own in _of_each_word(caption)]


def _of_each_word(caption: Caption) -> list[dict[str, float]]:
    """What is known of each word alone. Calibrations name these values, so none may change."""
    signals = []
    for at, word in enumerate(caption.words):
        odds, grammar = _log_odds(word.confidence), float(bool(GRAMMAR.fullmatch(word.text)))
        signals.append(
            {
                "word_odds": odds,
                "word_probability": bounded(word.confidence),
                "grammar": grammar,
                "grammar_odds": grammar * odds,
                "article": float(word.text.lower() in ("a", "an")),
                "first": float(at == 0),
                "place": log(1 + at),
            }
        )
    return signals


def bounded(probability: float | None) -> float:
    """A probability whose logarithm and odds are finite. A missing one counts as a half."""
    if probability is None:
        return 0.5
    return min(max(probability, _NEAREST_TO_CERTAIN), 1 - _NEAREST_TO_CERTAIN)


def _log_odds(probability: float | None) -> float:
    chance = bounded(probability)
    return log(chance / (1 - chance))


def _all_print(evidence: PhotoEvidence) -> str:
    return "".join(line.text for line in evidence.reading.lines) if evidence.reading else ""


def _letters(text: str) -> str:
    """Without spaces, which the reader often drops or adds."""
    return re.sub(r"[\W_]", "", text.casefold())


def _meaning(source: str, embedding: NDArray[np.float32]) -> NDArray[np.float32]:
    """(768,) in, (384,) out."""
    return _maps()[f"{source}.weight"] @ embedding + _maps()[f"{source}.bias"]


@cache
def _maps() -> dict[str, NDArray[np.float32]]:
    return {name: each.astype(np.float32) for name, each in load_file(CONSENSUS_MAPS).items()}
