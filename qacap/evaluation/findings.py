"""Setting one of the engine's rows against what is known of its photo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from qacap.caption import Caption
from qacap.engine import Row
from qacap.evaluation.answers import answer_findings
from qacap.evaluation.photo_match import photo_match
from qacap.evaluation.photo_set import EvaluatedPhoto
from qacap.evaluation.rows import NO_NOISE, Guess, PhotoRow, WordOutcome, storable
from qacap.evidence.gathering import embed_view
from qacap.metrics.inventions import invented_names, invented_objects, marked_words, phrases
from qacap.metrics.ter import right_words
from qacap.metrics.vqa import is_declined
from qacap.models.cache import Shelf, code_hash, runtime_name
from qacap.photos.noise import Noise
from qacap.safety.flaws import likely
from qacap.safety.verdict import reason

_MATCHES: Shelf[float | None] = Shelf(
    "matches",
    TypeAdapter(float | None),
    lambda: f"{runtime_name()} {code_hash('evaluation/photo_match', 'models/encoders')}",
)
_RIGHTNESS = Shelf(
    "rightness",
    TypeAdapter(tuple[float, bool, list[bool]]),
    lambda: code_hash("evaluation/rightness", "metrics", "language", "models/encoders"),
)


def assess(
    row: Row,
    photo: EvaluatedPhoto,
    noise: Noise | None,
    printed: Sequence[str] | None,
    match: bool,
    **known: Any,
) -> PhotoRow:
    """All that is found out about one caption, except its CIDEr, which depends on the others.

    `printed` is the text in the photo as it was taken, if it was read. `known` has more fields.
    """
    caption = row.caption
    if photo.question:
        said, found = scored_answer(row), _of_answer(row, photo, printed)
    else:
        said, found = caption, _of_caption(row, photo, printed, match)
    # People's votes are on the photo as it was taken.
    is_voted = photo.flaws is not None and noise is None
    return PhotoRow(
        **known,
        **found,
        image_id=photo.image_id,
        noise=noise.kind if noise else NO_NOISE,
        severity=noise.severity if noise else None,
        seed=noise.seed if noise else None,
        caption=storable(said.text),
        notice=caption.notice,
        confidence=_short(said.confidence),
        raw_confidence=_short(said.raw_confidence),
        is_calibrated=said.is_calibrated,
        verdict=caption.verdict,
        reason=caption.verdict and reason(caption),
        message=caption.message and storable(caption.message),
        flaws=tuple(sorted((photo.flaws if is_voted else likely(caption.flaws)) or ())),
        flaws_are_voted=is_voted,
        difficulty=photo.difficulty,
        uncaptionable=photo.is_uncaptionable,
        references=photo.captions,
        reading=tuple(printed or ()),
        context=photo.context,
    )


def _of_caption(
    row: Row, photo: EvaluatedPhoto, printed: Sequence[str] | None, match: bool
) -> dict[str, Any]:
    text, references = row.caption.text, photo.captions
    # Where people saw nothing, every object that a caption names is invented.
    has_truth = bool(references) or photo.is_uncaptionable
    objects = invented_objects(text, references) if has_truth else None
    names, sources = None, [photo.context, *(printed or ())]
    if has_truth or printed is not None:
        names = invented_names(text, [*references, *sources])
    is_compared = bool(row.caption.verdict and references)
    closeness, right, words_right = (
        _rightness(row, references, sources) if is_compared else (None, None, [])
    )
    return {
        "word_outcomes": _word_outcomes(row.caption, words_right),
        "closeness": _short(closeness),
        "right": right,
        "photo_match": _short(photo_match_of(row)) if match else None,
        "invented_objects": None if objects is None else phrases(text, objects),
        "invented_names": None if names is None else phrases(text, names),
        "marks": marked_words([*(objects or ()), *(names or ())]),
    }


def scored_answer(row: Row) -> Caption:
    """What a user is told by qacap's own models. Another system is scored on its own answer."""
    if not row.system.model.prefix:
        return row.caption
    checked = row.caption.guess or row.caption
    if checked.is_calibrated and not is_declined(checked.text):
        return replace(checked, text=row.written.text)
    return row.written


def _of_answer(row: Row, photo: EvaluatedPhoto, printed: Sequence[str] | None) -> dict[str, Any]:
    said, is_other = scored_answer(row), row.system.model.prefix
    guess = said.guess if is_declined(said.text) else None
    return answer_findings(storable(said.text), photo.captions, printed or ()) | {
        "question": photo.question,
        "answer_type": photo.answer_type,
        "guess": guess
        and Guess(storable(guess.text), _short(guess.confidence), _short(guess.raw_confidence)),
        "told": storable(row.caption.text) if is_other and row.caption.verdict else None,
    }


def photo_match_of(row: Row) -> float | None:
    text = row.caption.text
    return _MATCHES.get(row.view, lambda: photo_match(text, embed_view(row.view)), text)


def _rightness(
    row: Row, references: Sequence[str], printed: Sequence[str]
) -> tuple[float, bool, list[bool]]:
    """The caption's closeness to the references, whether it is right, and whether each word is."""
    text, words = row.caption.text, [word.text for word in row.caption.words]

    def compute() -> tuple[float, bool, list[bool]]:
        from qacap.evaluation.rightness import closeness, is_right  # which loads a model

        words_right = list(map(bool, right_words(words, references)))
        return closeness(text, references), is_right(text, references, printed), words_right

    return (
        _RIGHTNESS.get(row.view, compute, (text, words, references, printed))
        if text
        else (0, False, [])
    )


def _word_outcomes(caption: Caption, rights: Sequence[bool]) -> tuple[WordOutcome, ...]:
    return tuple(
        (round(float(word.confidence), 4), None, right)
        if word.raw_confidence is None
        else (round(float(word.raw_confidence), 4), _short(word.confidence), right)
        for word, right in zip(caption.words, rights, strict=False)
        if word.confidence is not None
    )


def _short(figure: float | None) -> float | None:
    return None if figure is None else round(float(figure), 4)
