"""An evaluation's scores as flat records, which pandas and spreadsheets take."""

from dataclasses import asdict
from typing import Any

from qacap.evaluation.results import Results
from qacap.evaluation.rows import NO_NOISE


def score_records(results: Results) -> list[dict[str, Any]]:
    """One record for each figure. Its `kind` is a score, a paired difference or a loss to noise."""
    return [
        {
            "kind": kind,
            "system": system,
            "minus": minus,
            "noise": each.noise.kind if each.noise else NO_NOISE,
            "severity": each.noise.severity if each.noise else None,
            "group": each.group,
            "photos": each.photos,
            "score": name,
            **asdict(estimate),
        }
        for each in [*results.slices, *results.uncaptionable]
        for kind, system, minus, scores in [
            *(("score", system, None, scores) for system, scores in each.scores.items()),
            *(("difference", gap.system, gap.minus, gap.scores) for gap in each.differences),
            *(("loss", system, None, scores) for system, scores in each.losses.items()),
        ]
        for name, estimate in scores.items()
    ]
