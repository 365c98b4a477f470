"""What the compare page does when a visitor acts. Each action yields the parts that change."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from qacap.errors import QacapError, SettingError
from qacap.images import PhotoSource, open_photo, photo_hash
from qacap.noise import Noise
from qacap.study.handover import KEEP_HOURS, HandOver
from qacap.study.judgement import Item, Judgement
from qacap.study.store import JudgementStore
from qacap.ui import sweep
from qacap.ui.markup import message
from qacap.ui.pairs import PAIRS
from qacap.ui.pictures import Picture, preview
from qacap.ui.templating import render
from qacap.ui.views import ChosenPhoto, View, Views, Wanted
from qacap.ui.worker import Worker

Update = dict[str, Any]
Updates = Iterator[Update]
Form = Mapping[str, Any]


@dataclass
class Visit:
    """One open page. A judgement is stored from this, never from what the browser sends back."""

    photo: ChosenPhoto | None = None
    item: Item | None = None
    # The first view with a withheld caption, and why it was withheld.
    withheld: tuple[Wanted, str] | None = None
    # Counts photos chosen and comparisons asked for, so that an overtaken one can stop.
    requests: int = 0

    def chosen(self) -> ChosenPhoto:
        if self.photo is None:
            raise QacapError("Choose a photo first.")
        return self.photo


class CompareActions:
    def __init__(
        self, views: Views, worker: Worker, store: JudgementStore, hand_over: HandOver | None = None
    ) -> None:
        self._views = views
        self._worker = worker
        self._store = store
        self._hand_over = hand_over

    def choose(self, visit: Visit, source: PhotoSource | None) -> Updates:
        """Drop all that was shown of the last photo, even if this one cannot be read."""
        visit.photo = visit.item = visit.withheld = None
        visit.requests += 1
        if source is None:
            yield blank_page() | {"photo": None}
            return
        try:
            photo = open_photo(source)
        except QacapError:
            yield blank_page() | {"photo": None}
            raise
        small = preview(photo)
        visit.photo = ChosenPhoto(source, photo_hash(photo), Picture.of(small))
        # The preview is ours because browsers cannot show HEIC or TIFF.
        yield blank_page() | {"photo": small}

    def recall(self, visit: Visit, form: Form) -> Update:
        """What `compare` is about to show, if it is all known. This changes nothing."""
        with suppress(QacapError):
            wanted = _wanted_views(visit, form)
            views = {name: self._views.recall(each) for name, each in wanted.items()}
            if all(views.values()):
                return _panels(wanted, views)
        return {}

    def compare(self, visit: Visit, form: Form) -> Updates:
        wanted = _wanted_views(visit, form)
        request = visit.requests = visit.requests + 1
        views = {name: self._views.recall(each) for name, each in wanted.items()}
        for name, each in wanted.items():
            view = views[name]
            if view is None:
                yield _panels(wanted, views)
                view = views[name] = yield from self._wait_for(
                    each, "status", "Writing captions…", lambda: visit.requests == request
                )
                if view is None:
                    return
            item = Item(each.photo.hash, _read_noise(form), each.distortion, view.comparison)
        visit.item, visit.withheld = item, _first_withheld(wanted, views)
        offered = visit.withheld if self._hand_over else None
        yield _panels(wanted, views) | {
            "hand_over": render("hand_over", item=item, hours=KEEP_HOURS) if offered else "",
            "judgement": render("judgement", item=item),
            "judgement_status": "",
            "status": render("ready", item=item),
        }

    def sweep(self, visit: Visit, form: Form) -> Updates:
        photo, noise = visit.chosen(), _read_noise(form) or Noise("motion-blur")
        distortion = noise.draw_for(photo.hash)
        steps = []
        for severity in (None, *sweep.severities(distortion.kind)):
            change = None if severity is None else replace(distortion, severity=severity)
            wanted = Wanted(photo, change, _read_pair(form))
            view = self._views.recall(wanted) or (
                yield from self._wait_for(
                    wanted, "sweep_status", "Sweeping…", lambda: visit.photo is photo
                )
            )
            if view is None:
                return
            steps.append(sweep.SweepStep(severity, view.comparison))
            yield {
                "sweep_chart": sweep.chart(distortion.kind, steps),
                "sweep_table": render("sweep_table", kind=distortion.kind, steps=steps),
            }
        yield {"sweep_status": message(sweep.finding(steps))}

    def judge(self, visit: Visit, form: Form) -> Updates:
        answers, item, photo = dict(form), visit.item, visit.photo
        if not (item and photo and answers.pop("shown", None) == item.comparison.id):
            raise QacapError("Not saved: these captions are out of date. Compare the photo again.")
        keep_photo = answers.pop("keep_photo", None) == "on"
        judgement = Judgement.parse(answers, "Not saved")
        yield {"judgement_status": message("Saving…", "busy")}
        try:
            replaced = self._store.save(item, judgement, photo.open() if keep_photo else None)
        except QacapError as error:
            raise QacapError(f"Not saved. {error} Your answers are still here.") from error
        tally = self._store.tally(item)
        saved = render("saved", item=item, replaced=replaced, kept=keep_photo, tally=tally)
        yield {"judgement_status": saved}

    def hand_over(self, visit: Visit, form: Form) -> Updates:
        queue, item, withheld = self._hand_over, visit.item, visit.withheld
        if not (queue and item and withheld and form.get("shown") == item.comparison.id):
            raise QacapError("Not sent: no withheld caption is waiting to be sent.")
        if form.get("consent") != "on":
            raise QacapError("Not sent: first agree to share the photo.")
        wanted, reason = withheld
        token = queue.ask(wanted.open(), reason)
        visit.withheld = None
        yield {"hand_over": "", "hand_over_status": render("handed_over", token=token)}

    def _wait_for(
        self, wanted: Wanted, status: str, working: str, still_wanted: Callable[[], bool]
    ) -> Generator[Update, None, View | None]:
        """Take a turn with the models, telling the visitor their place. None if overtaken."""
        job = self._worker.submit(lambda: self._views.make(wanted))
        for ahead in self._worker.places(job, still_wanted):
            if not self._views.comparers[wanted.pair].is_loaded:
                text = "Loading the models. The very first use downloads about 2 GB…"
            else:
                text = f"Waiting in the queue, with {ahead} ahead of you…" if ahead else working
            yield {status: message(text, "busy")}
        return job.result() if still_wanted() else None


def blank_page() -> Update:
    return {
        "clean": render("view", name="clean", chosen=False),
        "noisy": "",
        "hand_over": "",
        "judgement": render("judgement", item=None),
        "sweep_chart": None,
        **dict.fromkeys(("status", "sweep_status", "sweep_table", "judgement_status"), ""),
    }


def _wanted_views(visit: Visit, form: Form) -> dict[str, Wanted]:
    photo, noise, pair = visit.chosen(), _read_noise(form), _read_pair(form)
    noisy = {"noisy": Wanted(photo, noise.draw_for(photo.hash), pair)} if noise else {}
    return {"clean": Wanted(photo, None, pair)} | noisy


def _panels(wanted: Mapping[str, Wanted], views: Mapping[str, View | None]) -> Update:
    distortion = wanted["noisy"].distortion if "noisy" in wanted else None
    panels = {}
    for name, picture in (("clean", wanted["clean"].photo.picture), ("noisy", None)):
        view = views.get(name)
        shown = {
            "picture": view.picture if view else picture,
            "comparison": view and view.comparison,
        }
        panels[name] = render("view", name=name, distortion=distortion, chosen=True, **shown)
    return panels


def _first_withheld(
    wanted: Mapping[str, Wanted], views: Mapping[str, View | None]
) -> tuple[Wanted, str] | None:
    withheld = (
        (wanted[name], answer.caption.message or "")
        for name, view in views.items()
        for answer in (view.comparison.answers if view else ())
        if answer.caption.verdict == "withhold"
    )
    return next(withheld, None)


def _read_pair(form: Form) -> str:
    if (pair := str(form.get("pair"))) not in PAIRS:
        raise SettingError("Choose a pair of models from the list.")
    return pair


def _read_noise(form: Form) -> Noise | None:
    if form.get("kind") == "none":
        return None
    try:
        severity, seed = float(form["severity"]), int(form["seed"] or 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise SettingError("Severity must be from 0 to 1, and the seed a whole number.") from None
    return Noise(str(form.get("kind")), severity, seed)
