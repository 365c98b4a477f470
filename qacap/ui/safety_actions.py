"""What the safety page does when a visitor acts. Each action gives the parts that change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from qacap.caption import Caption
from qacap.errors import QacapError, SettingError
from qacap.images import PhotoSource, open_photo
from qacap.safety.calibration import Calibration, find_calibration
from qacap.safety.policy import Policy
from qacap.safety.review import dev_shares, review
from qacap.ui import risk_curve
from qacap.ui.markup import message
from qacap.ui.pairs import PAIR_OF_MODEL
from qacap.ui.pictures import photo_uri
from qacap.ui.templating import render
from qacap.ui.views import Views
from qacap.ui.worker import Worker

MAX_PHOTOS = 500
_THUMBNAIL_SIDE = 200

Update = dict[str, Any]
Form = Mapping[str, Any]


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


class SafetyActions:
    def __init__(self, views: Views, worker: Worker) -> None:
        self._views, self._worker = views, worker
        self.policy = views.policy

    def adjust(self, trial: Trial, form: Form) -> Update:
        if form.get("model") not in PAIR_OF_MODEL:
            raise SettingError("Choose a model from the list.")
        trial.model, trial.policy = form["model"], _read_policy(form)
        return self.show(trial)

    def mark(self, trial: Trial, form: Form) -> Update:
        numbers = range(len(trial.photos))
        trial.wrong[trial.model] = {at for at in numbers if form.get(f"wrong-{at}")}
        return self.show(trial)

    def choose(self, trial: Trial, sources: list[tuple[str, PhotoSource]]) -> Iterator[Update]:
        if not sources:
            raise QacapError("There are no photos among those files.")
        if len(sources) > MAX_PHOTOS:
            raise QacapError(f"That is {len(sources)} photos. Choose at most {MAX_PHOTOS}.")
        trial.photos, trial.wrong = [TrialPhoto(*source) for source in sources], {}
        yield from self.describe(trial)

    def describe(self, trial: Trial) -> Iterator[Update]:
        """One photo a turn, so that other visitors do not wait for a whole folder."""
        run = trial.runs = trial.runs + 1
        model, photos = trial.model, trial.photos
        left = [photo for photo in photos if not (photo.error or model in photo.captions)]
        if left:
            yield {"status": message(f"Describing {len(left)} photo(s)…", "busy")}
        for photo in left:
            yield {"photos": self.show(trial)["photos"]}
            self._worker.submit(partial(self._caption, photo, model)).result()
            if trial.runs != run:
                return
        if left:
            yield self.show(trial)

    def show(self, trial: Trial) -> Update:
        facts = self._facts(trial)
        return {
            "status": render("safety_status", **facts),
            "chart": risk_curve.chart(facts["calibration"].held_out, facts["thresholds"]),
            "curve": render("safety_curve", **facts),
            "photos": render("safety_photos", **facts),
        }

    def report(self, trial: Trial, form: Form) -> Update:
        made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        with_photos = bool(form.get("with_photos"))
        report = render("safety_report", made=made, with_photos=with_photos, **self._facts(trial))
        return {
            "download": render("download", name="qacap-safety-report.html", page=report),
            "status": message("The report is saved with your browser’s downloads."),
        }

    def _caption(self, photo: TrialPhoto, model: str) -> None:
        comparer = self._views.comparers[PAIR_OF_MODEL[model]]
        comparer.load()
        try:
            pixels = open_photo(photo.source)
        except QacapError as error:
            photo.error = str(error)
            return
        photo.thumbnail = photo_uri(pixels, _THUMBNAIL_SIDE)
        photo.captions |= {each.model: each.caption for each in comparer.compare(pixels).answers}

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
            "own_shares": own_shares,
            "wrong": wrong,
        }


@cache
def _calibration(model: str) -> Calibration:
    calibration = find_calibration(model)
    if calibration is None:
        raise QacapError(f"{model} is not calibrated. Run `qacap calibrate` on its folder.")
    return calibration


def _read_policy(form: Form) -> Policy:
    names = ["error_rate"] if form.get("error_rate") else ["withhold_below", "show_from"]
    try:
        return Policy.parse({name: float(form[name]) / 100 for name in names}, "Thresholds")
    except (KeyError, TypeError, ValueError):
        raise SettingError("Give each threshold, or the error rate, from 0 to 100.") from None
