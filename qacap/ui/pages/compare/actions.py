"""What the compare page does when a visitor acts. Each action yields the parts that change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from qacap.errors import QacapError, SettingError
from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.feedback.judgement import JudgedCaptions
from qacap.feedback.judgement_store import JudgementStore
from qacap.photos.noise import Noise
from qacap.ui.captioning.views import CaptionedView, ChosenPhoto, ViewRequest, Views
from qacap.ui.captioning.visit import PhotoActions, Visit
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.compare import sweep
from qacap.ui.shell.events import Form, Update, Updates
from qacap.ui.shell.markup import message
from qacap.ui.shell.templating import render

FIRST_NOISE = Noise("motion-blur", 0.7, 0)


class CompareActions(PhotoActions):
    def __init__(
        self, views: Views, worker: Worker, store: JudgementStore, hand_over: HandOver | None
    ) -> None:
        super().__init__(views, worker, store)
        self._hand_over = hand_over

    def blank(self, photo: ChosenPhoto | None = None) -> Update:
        return {
            "clean": render("compare/view", name="clean", chosen=False),
            "noisy": "",
            "hand_over": "",
            "judgement": render("captioning/judgement", item=None),
            "sweep_chart": None,
            **dict.fromkeys(("status", "sweep_status", "sweep_table", "judgement_status"), ""),
        }

    def recall(self, visit: Visit, form: Form) -> Update:
        """What `compare` is about to show, if it is all known. This changes nothing."""
        with suppress(QacapError):
            wanted = self._wanted_views(visit, form)
            views = {name: self.views.recall(each) for name, each in wanted.items()}
            if all(views.values()):
                return _panels(wanted, views)
        return {}

    def compare(self, visit: Visit, form: Form) -> Updates:
        wanted = self._wanted_views(visit, form)
        request = visit.requests = visit.requests + 1
        views = {name: self.views.recall(each) for name, each in wanted.items()}
        for name, each in wanted.items():
            view = views[name]
            if view is None:
                yield _panels(wanted, views)
                view = views[name] = yield from self._wait_for(
                    each, "status", "Writing captions…", lambda: visit.requests == request
                )
                if view is None:
                    return
            item = JudgedCaptions(
                each.photo.hash, _read_noise(form), each.distortion, view.comparison
            )
        visit.item, visit.withheld = item, _first_withheld(wanted, views)
        offered = visit.withheld if self._hand_over else None
        yield _panels(wanted, views) | {
            "hand_over": render("compare/hand_over", item=item, hours=KEEP_HOURS)
            if offered
            else "",
            "judgement": render("captioning/judgement", item=item),
            "judgement_status": "",
            "status": render("compare/ready", item=item),
        }

    def sweep(self, visit: Visit, form: Form) -> Updates:
        photo, noise = visit.chosen(), _read_noise(form) or Noise("motion-blur")
        distortion = noise.draw_for(photo.hash)
        steps = []
        for severity in (None, *sweep.severities(distortion.kind)):
            change = None if severity is None else replace(distortion, severity=severity)
            wanted = ViewRequest(photo, change, self._read_pair(form))
            view = self.views.recall(wanted) or (
                yield from self._wait_for(
                    wanted, "sweep_status", "Sweeping…", lambda: visit.photo is photo
                )
            )
            if view is None:
                return
            steps.append(sweep.SweepStep(severity, view.comparison))
            yield {
                "sweep_chart": sweep.chart(distortion.kind, steps),
                "sweep_table": render("compare/sweep_table", kind=distortion.kind, steps=steps),
            }
        yield {"sweep_status": message(sweep.finding(steps))}

    def hand_over(self, visit: Visit, form: Form) -> Updates:
        queue, item, withheld = self._hand_over, visit.item, visit.withheld
        if not (queue and item and withheld and form.get("shown") == item.comparison.id):
            raise QacapError("Not sent: no withheld caption is waiting to be sent.")
        if form.get("consent") != "on":
            raise QacapError("Not sent: first agree to share the photo.")
        wanted, reason = withheld
        token = queue.ask(wanted.open(), reason)
        visit.withheld = None
        yield {"hand_over": "", "hand_over_status": render("compare/handed_over", token=token)}

    def _wanted_views(self, visit: Visit, form: Form) -> dict[str, ViewRequest]:
        photo, noise, pair = visit.chosen(), _read_noise(form), self._read_pair(form)
        noisy = {"noisy": ViewRequest(photo, noise.draw_for(photo.hash), pair)} if noise else {}
        return {"clean": ViewRequest(photo, None, pair)} | noisy

    def _read_pair(self, form: Form) -> str:
        if (pair := str(form.get("pair"))) not in self.views.pairs:
            raise SettingError("Choose a pair of models from the list.")
        return pair


def _panels(wanted: Mapping[str, ViewRequest], views: Mapping[str, CaptionedView | None]) -> Update:
    distortion = wanted["noisy"].distortion if "noisy" in wanted else None
    panels = {}
    for name, picture in (("clean", wanted["clean"].photo.picture), ("noisy", None)):
        view = views.get(name)
        shown = {
            "picture": view.picture if view else picture,
            "comparison": view and view.comparison,
        }
        panels[name] = render(
            "compare/view", name=name, distortion=distortion, chosen=True, **shown
        )
    return panels


def _first_withheld(
    wanted: Mapping[str, ViewRequest], views: Mapping[str, CaptionedView | None]
) -> tuple[ViewRequest, str] | None:
    withheld = (
        (wanted[name], answer.caption.message or "")
        for name, view in views.items()
        for answer in (view.comparison.answers if view else ())
        if answer.caption.verdict == "withhold"
    )
    return next(withheld, None)


def _read_noise(form: Form) -> Noise | None:
    if form.get("kind") == "none":
        return None
    try:
        severity, seed = float(form["severity"]), int(form["seed"] or 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise SettingError("Severity must be from 0 to 1, and the seed a whole number.") from None
    return Noise(str(form.get("kind")), severity, seed)
