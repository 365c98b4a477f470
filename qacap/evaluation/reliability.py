"""The paper's calibration analysis (section 6), and the same for whole captions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from qacap.caption import Caption, Verdict
from qacap.evaluation.results import CaptionReliability, Reliability
from qacap.evaluation.rightness import is_right
from qacap.metrics.ece import ece_statistic, reliability_bins
from qacap.metrics.intervals import Statistic, mean_estimate
from qacap.metrics.risk import Outcome, auroc, brier_skill, risk_ratio
from qacap.metrics.ter import right_words


@dataclass(frozen=True)
class CaptionOutcomes:
    """A caption set against its references. `right` is None for an uncalibrated one."""

    caption: Caption
    raw_words: list[Outcome]
    words: list[Outcome]
    right: bool | None


def find_outcomes(caption: Caption, references: Sequence[str]) -> CaptionOutcomes:
    """Pair each confidence of a caption with whether the references bear it out."""
    raw, calibrated = [], []
    rights = right_words([word.text for word in caption.words], references)
    for word, right in zip(caption.words, rights, strict=True):
        if word.confidence is None:
            continue
        if word.raw_confidence is None:
            raw.append((word.confidence, right))
        else:
            raw.append((word.raw_confidence, right))
            calibrated.append((word.confidence, right))
    whole = is_right(caption.text, references) if caption.is_calibrated else None
    return CaptionOutcomes(caption, raw, calibrated, whole)


def ece_statistics(run: Sequence[CaptionOutcomes]) -> dict[str, Statistic]:
    """A model that gives no word confidences gets no figure, rather than a perfect one."""
    kinds = {"raw_ece": [each.raw_words for each in run], "ece": [each.words for each in run]}
    return {name: ece_statistic(words) for name, words in kinds.items() if any(words)}


def reliability(runs: Sequence[Sequence[CaptionOutcomes]]) -> Reliability:
    """The words of several seeds are pooled."""
    pooled = [each for run in runs for each in run]
    calibrated = len(runs) == 1 and all(each.caption.is_calibrated for each in pooled)
    return Reliability(
        raw_words=reliability_bins([word for each in pooled for word in each.raw_words]),
        words=reliability_bins([word for each in pooled for word in each.words]) or None,
        captions=caption_reliability(pooled) if calibrated else None,
    )


def caption_reliability(captions: Sequence[CaptionOutcomes]) -> CaptionReliability:
    outcomes = [(each.caption.confidence or 0, bool(each.right)) for each in captions]
    return CaptionReliability(
        bins=reliability_bins(outcomes),
        right=mean_estimate([right for _, right in outcomes]),
        auroc=auroc(outcomes),
        raw_auroc=auroc(
            [(each.caption.raw_confidence or 0, bool(each.right)) for each in captions]
        ),
        brier_skill=brier_skill(outcomes),
        risk_ratio_at_70=risk_ratio(outcomes, 0.7),
        verdicts={
            verdict: mean_estimate([each.caption.verdict == verdict for each in captions])
            for verdict in get_args(Verdict)
        },
    )
