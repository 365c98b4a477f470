"""Scoring a file of captions against a file of references, with no photos and no model."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qacap.data.caption_file import WrittenCaption, read_caption_file, split_system
from qacap.data.entry_index import EntryIndex
from qacap.data.listing import list_file
from qacap.data.references import read_references
from qacap.errors import QacapError, SettingError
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
from qacap.metrics.predictions import ImageId, match_predictions, name_ids, parse_predictions

log = logging.getLogger(__name__)

_References = Mapping[ImageId, Sequence[str]]


@dataclass(frozen=True)
class ScoredFile:
    """`figures` is what `qacap score --json` prints, and `rows` has one entry for each image."""

    figures: dict[str, Any]
    rows: list[dict[str, Any]]


def score_file(
    references: Path, predictions: str, baseline: str | None, meteor: bool, spice: bool
) -> ScoredFile:
    """Score the predictions, and compare them with a baseline's. Each is PATH or PATH#SYSTEM."""
    java.require(meteor=meteor, spice=spice)
    captions, warnings = read_references(references), list[str]()
    predicted = _read_scorable(predictions, references, captions, warnings)
    compared = _read_scorable(baseline, references, captions, warnings) if baseline else None
    if compared and (unpaired := predicted.keys() ^ compared.keys()):
        raise QacapError(
            f"A paired difference needs the same images in {predictions} and {baseline}. "
            f"Only one of them has {name_ids(unpaired)}."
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
    figures = _figures(scores.estimate([run]))
    if compared:
        baseline_run = measure(compared)
        figures["baseline"] = _figures(scores.estimate([baseline_run]))
        figures["difference"] = _figures(scores.estimate_difference([run], [baseline_run]))
    if people := accusations_of_people(truths):
        figures["people"] = _figures(bootstrap([people]))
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
    return ScoredFile(figures, [_row(i, predicted[i], captions[i], cider) for i, cider in ciders])


def _read_scorable(
    target: str, references: Path, captions: _References, warnings: list[str]
) -> dict[ImageId, str]:
    """The predictions for images that have a usable reference. This adds to `warnings`."""
    file, system = split_system(target)
    predicted = match_predictions(file, _read_pairs(file, system, references), captions.keys())
    scorable = {image: text for image, text in predicted.items() if captions[image]}
    found = []
    if left_out := predicted.keys() - scorable.keys():
        found.append(
            f"{file}: left out {len(left_out):,} prediction(s) with no usable reference, "
            f"for {name_ids(left_out)}."
        )
    if not scorable:
        raise QacapError(f"Nothing to score: no image in {file} has a usable reference.")
    if empty := _empty(scorable):
        found.append(
            f"{file}: {len(empty):,} empty prediction(s) count as misses, for {name_ids(empty)}."
        )
    truths = [captions[image] for image in scorable]
    found += filter(None, [length_warning(target, list(scorable.values()), truths)])
    for warning in found:
        log.warning("%s", warning)
    warnings += found
    return scorable


def _read_pairs(file: Path, system: str, references: Path) -> list[tuple[str, str]]:
    """Each caption with its image's id. COCO's results are tried first, then every other layout."""
    not_coco = None
    if not system:
        try:
            return parse_predictions(file)
        except QacapError as error:
            not_coco = error if file.suffix.lower() == ".json" else None
    try:
        entries = read_caption_file(file)
    except QacapError as error:
        raise not_coco or error from None
    entries = _of_one_run(file, entries, system)
    index = EntryIndex((entry.image, at) for at, entry in enumerate(entries))
    ids: dict[int, str] = {}
    # References in another layout than COCO's have no file names.
    with suppress(QacapError):
        for photo in list_file(references, Path()):
            ids |= dict.fromkeys(index.find(photo.path, photo.image_id), str(photo.image_id))
    return [(ids.get(at, e.image_id or e.image), e.caption.text) for at, e in enumerate(entries)]


def _of_one_run(file: Path, entries: Sequence[WrittenCaption], system: str) -> list[WrittenCaption]:
    """One system's captions, and of several noises those of the clean photos."""
    systems = list(dict.fromkeys(entry.system for entry in entries))
    if system not in systems and (system or len(systems) > 1):
        raise SettingError(
            f"{file} has captions by {', '.join(map(repr, systems))}. "
            f"Choose one, as in {file}#{systems[0]}."
        )
    own = [entry for entry in entries if not system or entry.system == system]
    if len({(entry.noise or "", entry.severity) for entry in own}) == 1:
        return own
    if not (clean := [entry for entry in own if not entry.noise]):
        raise QacapError(f"{file} has captions under several noises. Keep one noise's rows.")
    log.warning("%s has several noises. The captions of the clean photos are scored.", file)
    return clean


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
