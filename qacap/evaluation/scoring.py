"""Scoring a file of captions or answers against references, with no photos and no model."""

import gc
import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from math import ceil
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from qacap.data.caption_file import CaptionFile, WrittenCaption, read_caption_file, split_system
from qacap.data.photo import CaptionedPhoto
from qacap.data.photo_names import PhotoListing, id_in_name
from qacap.data.questions import question_key, read_reference_answers
from qacap.data.references import ImageId, ReferenceFile, read_references
from qacap.errors import QacapError
from qacap.evaluation.answers import (
    answer_findings,
    declining_statistics,
    question_statistics,
    questions_signature,
)
from qacap.evaluation.results import ANSWER_TYPES, check_task
from qacap.evaluation.rows import Guess, PhotoRow
from qacap.metrics import java, scores
from qacap.metrics.intervals import Estimate, Statistic, bootstrap, percent_statistic
from qacap.metrics.inventions import (
    accusations_of_people,
    invented_names,
    invented_objects,
    marked_words,
    object_statistics,
    phrases,
)
from qacap.metrics.responses import length_warning

_IDS_SHOWN = 10
# People's rates are given to the nearest point. Of every image, they would take half of the time.
_MOST_IMAGES_FOR_PEOPLE = 1000
_YARDSTICK = "yardstick's "
_KINDS = ("baseline", "difference", "people", "declining")
_ANSWER_KEYS = (
    *("image", "system", "question", "answer", "confidence", "accuracy", "right"),
    *("invented_names", "answer_type", "references"),
)
_GUESS = TypeAdapter(Guess)

_Predicted = Mapping[ImageId, WrittenCaption]
# One system's statistics, and an entry for each image.
_Measured = tuple[dict[str, Statistic], Iterator[dict[str, Any]]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoredFile:
    """`figures` is what `qacap score --json` prints, and `rows` makes an entry for each image."""

    figures: dict[str, Any]
    rows: Iterator[dict[str, Any]]

    def as_records(self) -> list[dict[str, Any]]:
        """A flat record for each figure."""
        figures = self.figures
        named = {"system": figures["system"]} if "system" in figures else {}
        kinds = {"score": figures} | {kind: figures[kind] for kind in _KINDS if kind in figures}
        return [
            named | {"kind": kind, "score": name, "value": found[name], "low": low, "high": high}
            for kind, found in kinds.items()
            for name, (low, high) in found["intervals"].items()
        ]


class _CaptionScorer:
    """The scores of captions of some images. They are read against people's own rates."""

    yardstick_name = "people"

    def __init__(self, truths: Mapping[ImageId, Sequence[str]], meteor: bool, spice: bool) -> None:
        self._images, self._truths = list(truths), list(truths.values())
        self._counted = scores.References(self._truths)
        self._java = {"meteor": meteor, "spice": spice}
        self.signature = scores.signature(self._counted)
        step = ceil(len(truths) / _MOST_IMAGES_FOR_PEOPLE)
        sample = [() if at % step else own for at, own in enumerate(self._truths)]
        self.yardstick = accusations_of_people(sample)

    def measure(self, entries: Sequence[WrittenCaption]) -> _Measured:
        texts, truths = [entry.caption.text for entry in entries], self._truths
        ngrams = java.measure(self._counted, texts, **self._java)
        names = [bool(invented_names(*pair)) for pair in zip(texts, truths, strict=True)]
        inventions = object_statistics(texts, truths) | {"invented_names": percent_statistic(names)}
        rows = map(_row, self._images, texts, truths, ngrams.cider_of_each.tolist())
        return {**ngrams.statistics, **inventions}, rows


class _AnswerScorer:
    """The scores of answers to some questions. They are read against always declining."""

    yardstick_name = "declining"

    def __init__(self, photos: Sequence[CaptionedPhoto]) -> None:
        self._unanswered = [
            PhotoRow(
                image=photo.path.as_posix(),
                system="",
                model="",
                caption="",
                references=photo.captions,
                question=photo.question,
                answer_type=photo.answer_type,
            )
            for photo in photos
        ]
        self.signature = questions_signature(self._unanswered)
        self.yardstick = declining_statistics(self._unanswered)

    def measure(self, entries: Sequence[WrittenCaption]) -> _Measured:
        rows = [
            replace(
                row,
                system=entry.system,
                caption=entry.caption.text,
                confidence=entry.stated_confidence,
                guess=_guess(entry),
                **answer_findings(entry.caption.text, row.references, ()),
            )
            for row, entry in zip(self._unanswered, entries, strict=True)
        ]
        kept = (row.as_dict() | {"answer": row.caption} for row in rows)
        return question_statistics(rows), ({key: row[key] for key in _ANSWER_KEYS} for row in kept)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Scoring keeps millions of small objects and frees few, so looking for garbage is wasted."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def score_file(
    references: Path, predictions: str, baseline: str | None, meteor: bool, spice: bool, task: str
) -> list[ScoredFile]:
    """Score the predictions, and compare them with a baseline's. Each is PATH or PATH#SYSTEM.

    A file of several systems' answers gives a result for each.
    """
    check_task(task, meteor or spice)
    java.require(meteor=meteor, spice=spice)
    read = (read_reference_answers if task == "questions" else read_references)(references)
    answers = bool(read.questions)
    read_file = cache(partial(read_caption_file, every_column=answers, answers=answers))
    said: set[str] = set()

    def scorable(file: Path, system: str, warnings: list[str]) -> dict[ImageId, WrittenCaption]:
        entries, found = _scorable(read_file(file), system, read)
        for warning in (each for each in found if each not in said):
            log.warning("%s", warning)
        said.update(found)
        warnings += found
        return entries

    def score(file: Path, system: str) -> ScoredFile:
        warnings: list[str] = []
        predicted = scorable(file, system, warnings)
        compared = scorable(*split_system(baseline), warnings) if baseline else None
        if compared and (unpaired := predicted.keys() ^ compared.keys()):
            raise QacapError(
                f"A paired difference needs the same images in {predictions} and {baseline}. "
                f"Only one of them has {_name_ids(unpaired)}."
            )
        scored = _score(read, predicted, compared, meteor, spice)
        if answers:
            scored.figures["answer_types"] = dict(_by_answer_type(read, predicted, compared))
        named = {"system": system} if system and answers else {}
        return replace(scored, figures=named | scored.figures | {"warnings": warnings})

    file, chosen = split_system(predictions)
    systems = read_file(file).systems if answers and not chosen else [chosen]
    return [score(file, system) for system in systems]


def _score(
    read: ReferenceFile,
    predicted: _Predicted,
    compared: _Predicted | None,
    meteor: bool = False,
    spice: bool = False,
) -> ScoredFile:
    # Sorted, so that the order of the files moves no interval.
    images = sorted(predicted, key=str)
    scorer = (
        _AnswerScorer([read.questions[image] for image in images])
        if read.questions
        else _CaptionScorer({image: read.captions[image] for image in images}, meteor, spice)
    )
    run, rows = scorer.measure([predicted[image] for image in images])
    # The yardstick is resampled with the rest, which halves the work and changes no interval.
    yardstick = {_YARDSTICK + name: each for name, each in scorer.yardstick.items()}
    estimates = bootstrap([run | yardstick])
    figures = _figures({name: estimates[name] for name in run})
    if compared:
        other, _ = scorer.measure([compared[image] for image in images])
        figures["baseline"] = _figures(bootstrap([other]))
        figures["difference"] = _figures(bootstrap([run], [other]))
    if yardstick:
        own = {name: estimates[_YARDSTICK + name] for name in scorer.yardstick}
        figures[scorer.yardstick_name] = _figures(own)
    referenced = sum(map(bool, read.captions.values()))
    figures |= {
        "images": len(images),
        "empty_predictions": len(_empty(predicted)),
        "referenced_images": referenced,
        "coverage": len(images) / referenced,
        "signature": scorer.signature,
    }
    return ScoredFile(figures, rows)


def _by_answer_type(
    read: ReferenceFile, predicted: _Predicted, compared: _Predicted | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    for kind in ANSWER_TYPES:
        asked = {image: one for image, one in read.questions.items() if one.answer_type == kind}
        if own := {image: entry for image, entry in predicted.items() if image in asked}:
            of_kind = ReferenceFile({i: each.captions for i, each in asked.items()}, {}, asked)
            yield kind, _score(of_kind, own, compared).figures


def _scorable(
    read: CaptionFile, system: str, references: ReferenceFile
) -> tuple[dict[ImageId, WrittenCaption], list[str]]:
    """One system's predictions for images that have a usable reference, and any warnings."""
    file, captions, found = read.path, references.captions, list(read.warnings)
    predicted = _by_image(read, _of_one_noise(file, read.of_system(system)), references, found)
    scorable = {image: entry for image, entry in predicted.items() if captions[image]}
    texts = {image: entry.caption.text for image, entry in scorable.items()}
    copies = sum(text in map(str.strip, captions[image]) for image, text in texts.items())
    if read.rival_columns and not read.has_answers and 2 * copies > len(scorable):
        raise QacapError(
            f"In {file}, the column {read.caption_column} holds the references themselves. If the "
            f"predictions are in {read.rival_columns[0]}, give that column the name caption, and "
            "remove the other."
        )
    if left_out := predicted.keys() - scorable.keys():
        found.append(
            f"{file}: left out {len(left_out):,} prediction(s) with no usable reference, "
            f"for {_name_ids(left_out)}."
        )
    if not scorable:
        raise QacapError(f"Nothing to score: no image in {file} has a usable reference.")
    target = f"{file}#{system}" if system else str(file)
    if empty := _empty(scorable):
        found.append(
            f"{target}: {len(empty):,} empty prediction(s) count as misses, for {_name_ids(empty)}."
        )
    truths = [captions[image] for image in scorable]
    found += filter(None, [length_warning(target, list(texts.values()), truths, read.noun)])
    return scorable, found


def _of_one_noise(file: Path, own: list[WrittenCaption]) -> list[WrittenCaption]:
    """Of captions under several noises, those of the clean photos."""
    if len({(entry.noise or "", entry.severity) for entry in own}) == 1:
        return own
    if not (clean := [entry for entry in own if not entry.noise]):
        raise QacapError(f"{file} has captions under several noises. Keep one noise's rows.")
    log.warning("%s has several noises. The captions of the clean photos are scored.", file)
    return clean


def _by_image(
    read: CaptionFile,
    entries: Sequence[WrittenCaption],
    references: ReferenceFile,
    warnings: list[str],
) -> dict[ImageId, WrittenCaption]:
    """Put each entry under its image's id, as the references spell it."""
    known = {_plain_id(image): image for image in references.captions}
    if ambiguous := references.captions.keys() - known.values():
        raise QacapError(
            "The references have other images whose ids differ only in spelling from "
            f"{_name_ids(ambiguous)}. Give each image an id of its own."
        )
    # Where the references have no file names, their ids may be such.
    names = references.ids_by_name or {str(image): image for image in references.captions}

    @cache
    def photos() -> tuple[PhotoListing, dict[Path | None, ImageId]]:
        paths = [Path(name) for name in names]
        return PhotoListing(Path(), paths), dict(zip(paths, names.values(), strict=True))

    def image_of(entry: WrittenCaption) -> ImageId:
        if not _plain_id(entry.image).isdecimal():
            listing, ids = photos()
            if (image := ids.get(listing.find(entry.image))) is not None:
                return image
        given = entry.image_id or entry.image
        spelt = None if references.ids_by_name or _plain_id(given) in known else id_in_name(given)
        return known.get(_plain_id(given if spelt is None else spelt), given)

    placed = [(image_of(entry), entry) for entry in entries]
    if references.questions:
        placed = _of_the_questions(read.path, placed, references.questions, warnings)
    times = Counter(image for image, _ in placed)
    faults = {
        "Not in the references (are they for the same split?)": times.keys() - known.values(),
        f"More than one {read.noun} (keep one)": {image for image in times if times[image] > 1},
    }
    if found := [f"  {fault}: {_name_ids(ids)}" for fault, ids in faults.items() if ids]:
        raise QacapError("\n".join([f"{read.path} cannot be scored.", *found]))
    return dict(placed)


def _of_the_questions(
    file: Path,
    placed: Sequence[tuple[ImageId, WrittenCaption]],
    questions: Mapping[ImageId, CaptionedPhoto],
    warnings: list[str],
) -> list[tuple[ImageId, WrittenCaption]]:
    """Without the answers about other photos, such as another split's, or to other questions."""
    of_photos = [(image, entry) for image, entry in placed if image in questions]
    kept = [
        (image, entry)
        for image, entry in of_photos
        if question_key(entry.question) in ("", question_key(questions[image].question))
    ]
    if not of_photos:
        raise QacapError(
            f"Nothing to score: {file} is about other photos than the references, such as "
            f"{placed[0][0]}. Are they for the same split?"
        )
    if not kept:
        image, entry = of_photos[0]
        raise QacapError(
            f"Nothing to score: {file} answers other questions than the references ask. Of "
            f"{image}, it has “{entry.question}” for “{questions[image].question}”."
        )
    for count, what in [
        (len(placed) - len(of_photos), "about photos that are not in the references"),
        (len(of_photos) - len(kept), "to other questions than the references ask"),
    ]:
        warnings += [f"{file}: left out {count:,} answer(s) {what}."] * bool(count)
    return kept


def _guess(entry: WrittenCaption) -> Guess | None:
    """The withheld answer, as `ask --json` and an evaluation's rows give it."""
    with suppress(ValidationError):
        return _GUESS.validate_json(entry.row.cells.get("guess", ""))
    return None


def _plain_id(image_id: ImageId) -> str:
    """One spelling for 1, 1.0, "1" and " 001"."""
    text = unicodedata.normalize("NFC", str(image_id)).strip()
    digits = text.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else text


def _name_ids(image_ids: Iterable[ImageId]) -> str:
    """Name some images, as "image 7" or "images 1, 2, ... and 2 more"."""
    names = sorted(map(str, image_ids), key=lambda name: (len(name), name))
    if len(names) == 1:
        return f"image {names[0]}"
    more = f" and {len(names) - _IDS_SHOWN:,} more" if len(names) > _IDS_SHOWN else ""
    return f"images {', '.join(names[:_IDS_SHOWN])}{more}"


def _empty(predicted: _Predicted) -> list[ImageId]:
    return [image for image, entry in predicted.items() if not entry.caption.text.strip()]


def _figures(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
    }


def _row(image: ImageId, caption: str, references: Sequence[str], cider: float) -> dict[str, Any]:
    objects, names = invented_objects(caption, references), invented_names(caption, references)
    return {
        "image_id": image,
        "caption": caption,
        "cider": cider,
        "invented_objects": list(phrases(caption, objects)),
        "invented_names": list(phrases(caption, names)),
        "marks": list(map(list, marked_words([*objects, *names]))),
        "references": list(references),
    }
