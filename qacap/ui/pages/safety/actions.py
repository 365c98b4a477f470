"""What the safety page does when a visitor acts. Each action gives the parts that change."""

import math
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

from qacap.caption import Caption
from qacap.errors import PhotoError, QacapError, SettingError
from qacap.photos.opening import PhotoSource
from qacap.safety.calibration import Calibration, find_calibration
from qacap.safety.policy import Policy
from qacap.safety.review import dev_shares, review
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest, Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.safety import risk_curve
from qacap.ui.shell.events import Form, Update, Updates
from qacap.ui.shell.markup import message
from qacap.ui.shell.pictures import photo_uri
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import uploaded_file

MAX_PHOTOS = 500
_THUMBNAIL_SIDE = 200
# A screen reader speaks each status: more often would be chatter, and never would be silence.
_PHOTOS_BETWEEN_STATUSES = 5


@dataclass
class TrialPhoto:
    name: str
    source: PhotoSource
    thumbnail: str | None = None
    captions: dict[str, Caption] = field(default_factory=dict)
    error: str | None = None


@dataclass
class Trial:
    """One open page."""

    model: str = "dualnet"
    policy: Policy | None = None  # the server's, until the visitor sets another
    photos: list[TrialPhoto] = field(default_factory=list)
    wrong: dict[str, set[int]] = field(default_factory=dict)  # by model
    # Counts runs of the models, so that an overtaken one can stop.
    runs: int = 0

    @property
    def undescribed(self) -> list[TrialPhoto]:
        return [each for each in self.photos if not (each.error or self.model in each.captions)]


class SafetyActions:
    def __init__(self, views: Views, worker: Worker) -> None:
        self._views, self._worker = views, worker
        self.policy = views.policy
        self.models = [
            *dict.fromkeys(model for pair in views.pairs.values() for model in pair.models)
        ]

    def start(self, trial: Trial, _: Form) -> Updates:
        yield self.show(trial) | {"status": ""}

    def adjust(self, trial: Trial, form: Form) -> Updates:
        if form.get("model") not in self.models:
            raise SettingError("Choose a model from the list.")
        trial.model, trial.policy = form["model"], _read_policy(form)
        yield self.show(trial)

    def mark(self, trial: Trial, form: Form) -> Updates:
        numbers = range(len(trial.photos))
        trial.wrong[trial.model] = {at for at in numbers if form.get(f"wrong-{at}")}
        yield self.show(trial)

    def choose(self, trial: Trial, form: Form) -> Updates:
        if "files" not in form:
            photos = [TrialPhoto(*each) for each in example_photos().items()]
        elif not (photos := sorted(map(_uploaded, form["files"]), key=lambda each: each.name)):
            raise PhotoError("There are no photos among those files.")
        if len(photos) > MAX_PHOTOS:
            raise PhotoError(f"That is {len(photos)} photos. Choose at most {MAX_PHOTOS}.")
        trial.photos, trial.wrong = photos, {}
        yield from self.describe(trial, form)

    def describe(self, trial: Trial, _: Form) -> Updates:
        """One photo a turn, so that other visitors do not wait for a whole folder."""
        run = trial.runs = trial.runs + 1
        model, left = trial.model, trial.undescribed
        if left:
            yield {"status": message(f"Describing {len(left)} photo(s)…", "busy")}
        started = time.monotonic()
        for done, photo in enumerate(left):
            update: Update = {"photos": render("safety/photos", **self._facts(trial))}
            if done and done % _PHOTOS_BETWEEN_STATUSES == 0:
                update["status"] = _progress(done, len(left), time.monotonic() - started)
            yield update
            self._caption(photo, model)
            if trial.runs != run:
                return
        if left:
            yield self.show(trial)

    def show(self, trial: Trial) -> Update:
        facts = self._facts(trial)
        return {
            "status": render("safety/status", **facts),
            "chart": risk_curve.chart(facts["calibration"].held_out, facts["thresholds"]),
            "curve": render("safety/curve", **facts),
            "photos": render("safety/photos", **facts),
        }

    def report(self, trial: Trial, form: Form) -> Updates:
        made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        with_photos = bool(form.get("with_photos"))
        report = render("safety/report", made=made, with_photos=with_photos, **self._facts(trial))
        yield {
            "download": render("shell/download", name="qacap-safety-report.html", page=report),
            "status": message("The report is saved with your browser’s downloads."),
        }

    def _caption(self, photo: TrialPhoto, model: str) -> None:
        try:
            chosen = ChosenPhoto.of(photo.source)
        except PhotoError as error:
            photo.error = str(error)
            return
        wanted = ViewRequest(chosen, None, self._views.pair_of_model[model])
        view = self._views.get(wanted, self._worker)
        photo.thumbnail = photo_uri(chosen.open(), _THUMBNAIL_SIDE)
        photo.captions |= {each.model: each.caption for each in view.comparison.answers}

    def _facts(self, trial: Trial) -> dict[str, Any]:
        calibration, wrong = _calibration(trial.model), trial.wrong.get(trial.model, set())
        held_out = calibration.held_out
        thresholds = (trial.policy or self.policy).thresholds(held_out)
        written = {
            at: photo.captions[trial.model]
            for at, photo in enumerate(trial.photos)
            if trial.model in photo.captions
        }
        captions, own_shares = review(written, wrong, thresholds)
        return {
            "model": trial.model,
            "calibration": calibration,
            "thresholds": thresholds,
            "finding": risk_curve.finding(held_out, thresholds),
            "table": risk_curve.table(held_out),
            "dev_shares": dev_shares(held_out, thresholds),
            "photos": trial.photos,
            "captions": captions,
            "waiting": len(trial.undescribed),
            "own_shares": own_shares,
            "wrong": wrong,
        }


def _progress(done: int, total: int, seconds: float) -> str:
    minutes = math.ceil(seconds / done * (total - done) / 60)
    left = f"About {minutes} minutes" if minutes > 1 else "Under a minute"
    return message(f"{done} of {total} described. {left} to go.", "busy")


def _uploaded(sent: Form) -> TrialPhoto:
    try:
        return TrialPhoto(str(sent.get("name")), uploaded_file(sent))
    except PhotoError as error:
        return TrialPhoto(str(sent.get("name")), "", error=str(error))


@cache
def _calibration(model: str) -> Calibration:
    calibration = find_calibration(model)
    if calibration is None:
        raise QacapError(f"{model} is not calibrated. Run `qacap calibrate` on it.")
    return calibration


def _read_policy(form: Form) -> Policy:
    names = ["error_rate"] if form.get("error_rate") else ["withhold_below", "show_from"]
    try:
        return Policy.parse({name: float(form[name]) / 100 for name in names}, "Thresholds")
    except (KeyError, TypeError, ValueError):
        raise SettingError("Give each threshold, or the error rate, from 0 to 100.") from None
