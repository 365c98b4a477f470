"""The scores of answers to questions, which `evaluate` and `score` both work out from rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qacap.caption import UNANSWERABLE
from qacap.evaluation.rows import PhotoRow
from qacap.metrics.intervals import (
    Statistic,
    mean_statistic,
    percent_statistic,
    total_statistic,
)
from qacap.metrics.inventions import Invention, invented_names, marked_words, phrases
from qacap.metrics.risk import Outcome, auroc_statistic, coverage_statistic, ece_statistic
from qacap.metrics.scores import signed
from qacap.metrics.vqa import accuracy, agreeing, is_declined, normalised

_RISKS = (10, 20)
# These are given a second time for what qacap would tell of another system's answers.
TOLD_SCORES = (
    "accuracy",
    "answered",
    "wrong",
    "answers_unanswerable",
    "numbers",
    "invented_numbers",
)


def answer_findings(answer: str, people: Sequence[str], printed: Sequence[str]) -> dict[str, Any]:
    """The fields of a row that follow from setting its answer against people's and the print."""
    numbers = _numbers(answer, [*people, *printed])
    found = {"invented_names": phrases(answer, numbers), "marks": marked_words(numbers)}
    if not people:
        return found if printed else {}
    marks = round(100 * accuracy(answer, people), 4)
    return found | {"accuracy": marks, "right": agreeing(answer, people) > 0}


def question_statistics(rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
    """Every score of one system's answers. A share of nothing is left out, so as not to read 0."""
    statistics = _statistics([row.caption for row in rows], rows) | _of_confidence(rows)
    if all(row.told is not None for row in rows):
        told = _statistics([row.told or "" for row in rows], rows)
        statistics |= {f"told_{name}": told[name] for name in TOLD_SCORES if name in told}
    return statistics


def declining_statistics(rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
    """The floor: what a system would score on these questions by never answering."""
    floor = _statistics([UNANSWERABLE] * len(rows), rows)
    return {name: floor[name] for name in TOLD_SCORES if name in floor}


def best_answer(row: PhotoRow) -> PhotoRow | None:
    """The row as it would be had nothing been withheld, if it then has an answer and a confidence.

    There is none for a photo that the calibration was fitted on.
    """
    if guess := row.guess:
        row = replace(
            row,
            caption=guess.text,
            confidence=guess.confidence,
            raw_confidence=guess.raw_confidence,
        )
    if is_declined(row.caption) or row.confidence is None or row.fitted_on or not row.references:
        return None
    return replace(row, right=agreeing(row.caption, row.references) > 0)


def outcome(row: PhotoRow | None) -> Outcome | None:
    return (row.confidence or 0, bool(row.right)) if row else None


def questions_signature(rows: Sequence[PhotoRow], runs: int = 1) -> str:
    """What the scores depend on besides the answers. `rows` has one for each question."""
    people = [list(map(normalised, row.references)) for row in rows]
    fields = {"task": "questions", "accuracy": "vizwiz", "wrong": "none-agree"}
    return signed(people, fields, runs)


def _statistics(answers: Sequence[str], rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
    given = [not is_declined(answer) for answer in answers]
    statistics = {"answered": percent_statistic(given)}
    if not all(row.references for row in rows):
        return statistics
    pairs = list(zip(answers, rows, strict=True))
    marks = [100 * accuracy(answer, row.references) for answer, row in pairs]
    floor = [100 * accuracy(UNANSWERABLE, row.references) for row in rows]
    wrong = [not agreeing(answer, row.references) for answer, row in pairs]
    could_not = [row.is_unanswerable for row in rows]
    numbers = [len(_numbers(answer, ())) for answer in answers]
    invented = [len(_numbers(answer, [*row.references, *row.reading])) for answer, row in pairs]
    shares: dict[str, tuple[Sequence[int], Sequence[int]]] = {
        "wrong": (list(map(min, wrong, given)), given),
        "answers_unanswerable": (list(map(min, given, could_not)), could_not),
        "invented_numbers": (invented, numbers),
    }
    return {
        "accuracy": mean_statistic(marks),
        **statistics,
        **{name: percent_statistic(*share) for name, share in shares.items() if any(share[1])},
        "numbers": total_statistic(numbers),
        "above_declining": mean_statistic([a - b for a, b in zip(marks, floor, strict=True)]),
    }


def _of_confidence(rows: Sequence[PhotoRow]) -> dict[str, Statistic]:
    outcomes = [outcome(best_answer(row)) for row in rows]
    if not any(outcomes):
        return {}
    counted = [not row.fitted_on for row in rows]
    statistics = {
        f"coverage_at_{risk}": coverage_statistic(outcomes, counted, risk / 100) for risk in _RISKS
    }
    statistics["answer_ece"] = ece_statistic([[each] if each else [] for each in outcomes])
    if len({each[1] for each in outcomes if each}) == 2:
        statistics["auroc"] = auroc_statistic(outcomes)
    return statistics


def _numbers(answer: str, sources: Sequence[str]) -> list[Invention]:
    """The answer's numbers that are in none of the sources."""
    return [each for each in invented_names(answer, sources) if each.kind == "number"]
