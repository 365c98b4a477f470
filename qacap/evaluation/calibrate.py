"""One calibration, from a model and data folders. It never gives way to a worse or thinner one."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from qacap.data import read_answered_questions, read_split
from qacap.data.photo import CaptionedPhoto
from qacap.engine import System
from qacap.errors import QacapError, SettingError
from qacap.evaluation.calibration_examples import VERDICTS_FILE, Example, Examples
from qacap.evaluation.fitting import (
    can_fit,
    fit_captions,
    fit_unanswerable,
    fit_words,
    update_captions,
)
from qacap.evaluation.seen_photos import SeenPhotos
from qacap.metrics.risk import Outcome
from qacap.models.loading import Model
from qacap.models.naming import parse_model
from qacap.models.writing import sample_captions
from qacap.safety.calibration import Calibration, find_calibration
from qacap.safety.confidence import load_signals

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refit:
    """A new calibration, with the new captions' confidences before it and, held out, after it."""

    calibration: Calibration
    before: Sequence[Outcome]  # empty if the model had no calibration
    after: Sequence[Outcome]
    is_update: bool

    @property
    def is_worse(self) -> bool:
        return bool(self.before) and brier_score(self.after) > brier_score(self.before)


def calibrate(
    model: Model, folders: Sequence[Path], limit: int | None, out_of_fold: Sequence[Example] = ()
) -> tuple[Refit | None, int]:
    """The best refit, or None if nothing is new, and how many photos could not be read.

    `out_of_fold` are more examples, each from a twin of the model that never saw its photo.
    """
    judged = [folder for folder in folders if (folder / VERDICTS_FILE).is_file()]
    if judged and len(judged) < len(folders):
        raise SettingError(
            f"{judged[0]} holds people’s verdicts, and another folder holds reference captions. "
            "They mean different things by “right”, so give one kind."
        )
    if (answers := parse_model(model).answers) and judged:
        raise SettingError(f"{judged[0]} holds verdicts on captions. Give a set with questions.")
    read = read_answered_questions if answers else read_split
    dev = {folder: read(folder, "dev", limit) for folder in folders if not judged}
    system, present = System(model), _present_calibration(model)
    source = Examples(system, present)
    examples = [
        *(
            each
            for folder, photos in dev.items()
            for each in (
                source.from_questions(photos, _training_questions(folder))
                if answers
                else source.from_references(photos)
            )
        ),
        *(each for folder in judged for each in source.from_verdicts(folder / VERDICTS_FILE)),
    ]
    seen = SeenPhotos(list(dict.fromkeys(each.file for each in examples if each.file)))
    if trained_on := seen.trained_on(system):
        log.warning("Left out %d photo(s) that %s was trained on.", len(trained_on), system.name)
    # The same folder or photo may have been given twice.
    examples = list({each.id: each for each in examples if each.file not in trained_on}.values())
    if all(each.is_declined for each in examples):
        noun = "answer" if answers else "caption"
        raise QacapError(f"No {noun} by {system.name} is left to calibrate on.")
    signatures = seen.signatures()
    examples += [replace(each, file=None) for each in out_of_fold]
    record: dict[str, object] = {
        "weights_hash": system.fingerprint,
        "data": list(dict.fromkeys(folder.resolve().name for folder in folders)),
        "judged_by": "people" if judged else "references",
        "photos": sorted({signatures[each.file][0].hex() for each in examples if each.file}),
        "originals": sorted({each.photo for each in examples if judged}),
        "examples": sorted(each.id for each in examples),
        "samples": sample_captions(system.model),
    }
    return refit(examples, present, record), len(source.unreadable)


def refit(
    examples: Sequence[Example], present: Calibration | None, record: dict[str, object]
) -> Refit | None:
    """Update the present calibration, or fit afresh if that rests on no less and does better."""
    unanswerable = fit_unanswerable(examples)
    # Counted as wrong, a model's own declinings would lower its confidence in every answer.
    examples = [each for each in examples if not each.is_declined]
    learnt = set(present.examples if present else ())
    is_new = [each.id not in learnt for each in examples]
    if not (new := [each for each in examples if each.id not in learnt]):
        return None
    before = [(each.present_chance, each.right) for each in new] if present else []
    refits = []
    if present is None or (len(examples) >= len(present.held_out) and can_fit(examples)):
        scale, held_out = fit_captions(examples)
        # People judge whole captions, so words then keep the calibration that they have.
        word = fit_words(examples) or (present and present.word)
        fields = record | {"caption": scale, "word": word, "held_out": sorted(held_out)}
        fields["unanswerable"] = unanswerable or (present and present.unanswerable)
        after = [outcome for outcome, wanted in zip(held_out, is_new, strict=True) if wanted]
        refits.append(Refit(Calibration.model_validate(fields), before, after, is_update=False))
    if present:
        scale, earlier, after = update_captions(present.caption, present.held_out, new)
        fields = record | {
            "caption": scale,
            "word": present.word,
            "unanswerable": present.unanswerable or unanswerable,
            "held_out": sorted(earlier + after),
        }
        refits.append(Refit(Calibration.model_validate(fields).after(present), before, after, True))
    return min(refits, key=lambda each: brier_score(each.after))


def brier_score(outcomes: Sequence[Outcome]) -> float:
    """The mean squared error of the confidences."""
    return fmean((confidence - right) ** 2 for confidence, right in outcomes)


def _training_questions(folder: Path) -> list[CaptionedPhoto]:
    with suppress(QacapError):
        return read_answered_questions(folder, "train")
    return []


def _present_calibration(model: Model) -> Calibration | None:
    try:
        if present := find_calibration(model):
            load_signals(present)
    except QacapError:
        log.info("The model's present calibration cannot be used, so a new one is fitted.")
        return None
    return present
