"""What people made of each caption, for `qacap calibrate` and `qacap train`.

Only raters who saw the photo and failed no attention check have a say. A study of answers gives no
rows, since an answer must not be learnt as a caption.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from statistics import fmean

from qacap.compare import WITHOUT_CONTEXT
from qacap.data.photo import split_by_name
from qacap.study.exports.formats import table_for_qacap
from qacap.study.exports.judgements import image_path
from qacap.study.protocol import Protocol, Question
from qacap.study.snapshot import FrozenCaption, Rating, Records
from qacap.study.statistics.measures import is_edit

_VERDICT_COLUMNS = (
    "image",
    "model",
    "caption",
    "right",
    "fingerprint",
    "photo_hash",
    "context",
    "raw_confidence",
)
CORRECTION_COLUMNS = ("image", "caption", "split")

# What a vote says of captions a and b. Losing to a better caption does not make one wrong.
_ACCEPTED: dict[str | float, tuple[bool | None, bool | None]] = {
    "a": (True, None),
    "b": (None, True),
    "tie": (True, True),
    "both_bad": (False, False),
}


def verdict_table(records: Records) -> bytes:
    questions = {each.id: each for each in deciding_questions(records.study.protocol)}
    evidence: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for rating in _trusted(records):
        for question, caption, value in _evidence(rating, questions):
            evidence[caption.id][question].append(value)
    fingerprints = {system.name: system.fingerprint for system in records.systems}
    rows = [
        (
            image_path(caption.view),
            caption.system,
            caption.text,
            int(all(_passes(questions[name], values) for name, values in said.items())),
            fingerprints[caption.system],
            caption.view.photo.hash,
            "" if caption.system.endswith(WITHOUT_CONTEXT) else caption.view.photo.context,
            caption.raw_confidence,
        )
        for caption in records.captions
        if (said := evidence.get(caption.id))
    ]
    return table_for_qacap(_VERDICT_COLUMNS, rows)


def correction_table(records: Records) -> bytes:
    """A caption that a rater left as it was counts too: they vouched for it."""
    asked = {each.id for each in records.study.protocol.questions if each.kind == "correction"}
    rows = {
        # By photo, so that its noisy views cannot leak from train into test.
        (image_path(view), value, split_by_name(PurePosixPath(view.photo.file).name)): None
        for rating in _trusted(records)
        for view in [rating.item.view]
        for question, _, value in rating.answers
        if question in asked
    }
    return table_for_qacap(CORRECTION_COLUMNS, rows)


def deciding_questions(protocol: Protocol) -> list[Question]:
    """The most direct evidence that the protocol has."""
    asked = protocol.questions_for("sighted") if protocol.shows_photo else []
    return (
        [each for each in asked if each.right_from is not None or each.right_if]
        or [each for each in asked if each.kind == "correction"]
        or [each for each in asked if each.kind == "preference"][:1]
    )


def verdict_rule(protocol: Protocol) -> str:
    if protocol.rates_answers:
        return "A study of answers gives no verdicts."
    rules = " and ".join(map(_rule, deciding_questions(protocol)))
    return f"A caption is right if {rules}." if rules else "No question says what is right."


def _rule(question: Question) -> str:
    if question.kind == "scale":
        return f"its mean {question.id} is at least {question.right_from:g}"
    if question.right_if:
        return f"most answers to {question.id} are {question.right_if}"
    if question.kind == "correction":
        return f"most answers to {question.id} left its words unchanged"
    return (
        'it won or tied more often than it was called "both bad". A caption that only lost has no '
        "verdict, so these verdicts lean towards right"
    )


def _trusted(records: Records) -> Iterator[Rating]:
    if records.study.protocol.shows_photo and not records.study.protocol.rates_answers:
        yield from (
            each for each in records.ratings if each.group == "sighted" and not each.rater.flagged
        )


def _evidence(
    rating: Rating, questions: dict[str, Question]
) -> Iterator[tuple[str, FrozenCaption, float]]:
    """A scale's value, or else 1 for an answer in the caption's favour and 0 for one against."""
    for name, caption, value in rating.answers:
        if (question := questions.get(name)) is None:
            continue
        if caption is None:
            for side, accepted in zip(
                (rating.item.a, rating.item.b), _ACCEPTED[value], strict=True
            ):
                if side and accepted is not None:
                    yield name, side, accepted
        elif question.kind == "correction":
            yield name, caption, not is_edit(str(value), caption)
        elif isinstance(value, str):
            yield name, caption, value == question.right_if
        else:
            yield name, caption, 1 - float(value) if question.right_if == "no" else float(value)


def _passes(question: Question, values: list[float]) -> bool:
    """An even split is not right: a calibration should err towards doubt."""
    mean = round(fmean(values), 9)
    return mean > 0.5 if question.right_from is None else mean >= question.right_from
