"""Scoring a file of captions against a file of references, with no photos and no model."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from qacap.data.caption_file import WrittenCaption, read_caption_file, split_system
from qacap.data.photo_names import PhotoListing, id_in_name
from qacap.data.references import ImageId, ReferenceFile, read_references
from qacap.errors import QacapError
from qacap.metrics import java, scores
from qacap.metrics.answers import length_warning
from qacap.metrics.intervals import Estimate, bootstrap, percent_statistic
from qacap.metrics.inventions import (
    accusations_of_people,
    invented_names,
    invented_objects,
    marked_words,
    object_statistics,
    phrases,
)

_IDS_SHOWN = 10
_PEOPLE = "people's "

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoredFile:
    """`figures` is what `qacap score --json` prints, and `rows` makes an entry for each image."""

    figures: dict[str, Any]
    rows: Iterator[dict[str, Any]]


def score_file(
    references: Path, predictions: str, baseline: str | None, meteor: bool, spice: bool
) -> ScoredFile:
    """Score the predictions, and compare them with a baseline's. Each is PATH or PATH#SYSTEM."""
    java.require(meteor=meteor, spice=spice)
    read, warnings = read_references(references), list[str]()
    captions = read.captions
    predicted = _read_scorable(predictions, read, warnings)
    compared = _read_scorable(baseline, read, warnings) if baseline else None
    if compared and (unpaired := predicted.keys() ^ compared.keys()):
        raise QacapError(
            f"A paired difference needs the same images in {predictions} and {baseline}. "
            f"Only one of them has {_name_ids(unpaired)}."
        )

    # Sorted, so that the order of the files moves no interval.
    images = sorted(predicted, key=str)
    truths = [captions[image] for image in images]
    counted = scores.References(truths)

    def measure(texts: Mapping[ImageId, str]) -> scores.Measurements:
        ordered = [texts[image] for image in images]
        ngrams = java.measure(counted, ordered, meteor=meteor, spice=spice)
        names = [bool(invented_names(*pair)) for pair in zip(ordered, truths, strict=True)]
        inventions = object_statistics(ordered, truths) | {
            "invented_names": percent_statistic(names)
        }
        return scores.Measurements({**ngrams.statistics, **inventions})

    run = measure(predicted)
    # People's rates are resampled with the rest, which halves the work and changes no interval.
    people = {_PEOPLE + name: each for name, each in accusations_of_people(truths).items()}
    estimates = bootstrap([{**run.statistics, **people}])
    figures = _figures({name: estimates[name] for name in run.statistics})
    if compared:
        baseline_run = measure(compared)
        figures["baseline"] = _figures(scores.estimate([baseline_run]))
        figures["difference"] = _figures(scores.estimate_difference([run], [baseline_run]))
    if people:
        figures["people"] = _figures({n.removeprefix(_PEOPLE): estimates[n] for n in people})
    referenced = sum(map(bool, captions.values()))
    figures |= {
        "images": len(images),
        "empty_predictions": len(_empty(predicted)),
        "referenced_images": referenced,
        "coverage": len(images) / referenced,
        "signature": scores.signature(counted),
        "warnings": warnings,
    }
    ciders = zip(images, run.cider_of_each.tolist(), strict=True)
    return ScoredFile(figures, (_row(i, predicted[i], captions[i], cider) for i, cider in ciders))


def _read_scorable(
    target: str, references: ReferenceFile, warnings: list[str]
) -> dict[ImageId, str]:
    """The predictions for images that have a usable reference. This adds to `warnings`."""
    file, system = split_system(target)
    read, captions = read_caption_file(file), references.captions
    predicted = _by_image(file, _of_one_noise(file, read.of_system(system)), references)
    scorable = {image: text for image, text in predicted.items() if captions[image]}
    copies = sum(text in map(str.strip, captions[image]) for image, text in scorable.items())
    if read.rival_columns and 2 * copies > len(scorable):
        raise QacapError(
            f"In {file}, the column {read.caption_column} holds the references themselves. If the "
            f"predictions are in {read.rival_columns[0]}, give that column the name caption, and "
            "remove the other."
        )
    found = list(read.warnings)
    if left_out := predicted.keys() - scorable.keys():
        found.append(
            f"{file}: left out {len(left_out):,} prediction(s) with no usable reference, "
            f"for {_name_ids(left_out)}."
        )
    if not scorable:
        raise QacapError(f"Nothing to score: no image in {file} has a usable reference.")
    if empty := _empty(scorable):
        found.append(
            f"{file}: {len(empty):,} empty prediction(s) count as misses, for {_name_ids(empty)}."
        )
    truths = [captions[image] for image in scorable]
    found += filter(None, [length_warning(target, list(scorable.values()), truths)])
    for warning in found:
        log.warning("%s", warning)
    warnings += found
    return scorable


def _of_one_noise(file: Path, own: list[WrittenCaption]) -> list[WrittenCaption]:
    """Of captions under several noises, those of the clean photos."""
    if len({(entry.noise or "", entry.severity) for entry in own}) == 1:
        return own
    if not (clean := [entry for entry in own if not entry.noise]):
        raise QacapError(f"{file} has captions under several noises. Keep one noise's rows.")
    log.warning("%s has several noises. The captions of the clean photos are scored.", file)
    return clean


def _by_image(
    file: Path, entries: Sequence[WrittenCaption], references: ReferenceFile
) -> dict[ImageId, str]:
    """Put each caption under its image's id, as the references spell it."""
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

    images = list(map(image_of, entries))
    times = Counter(images)
    faults = {
        "Not in the references (are they for the same split?)": times.keys() - known.values(),
        "More than one caption (keep one)": {image for image in times if times[image] > 1},
    }
    if found := [f"  {fault}: {_name_ids(ids)}" for fault, ids in faults.items() if ids]:
        raise QacapError("\n".join([f"{file} cannot be scored.", *found]))
    return {image: entry.caption.text for image, entry in zip(images, entries, strict=True)}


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


def _empty(predicted: Mapping[ImageId, str]) -> list[ImageId]:
    return [image for image, text in predicted.items() if not text.strip()]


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
