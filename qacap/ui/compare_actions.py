"""What the compare page does when a visitor acts. Each action yields the parts that change."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from qacap.errors import QacapError, SettingError
from qacap.images import PhotoSource, open_photo, photo_hash
from qacap.noise import Distortion, Noise
from qacap.study.judgement import Item, Judgement
from qacap.study.store import JudgementStore
from qacap.ui import sweep
from qacap.ui.markup import message, render
from qacap.ui.pictures import Picture, preview
from qacap.ui.views import ChosenPhoto, View, Views
from qacap.ui.worker import Worker

Update = dict[str, Any]
Updates = Iterator[Update]
Form = Mapping[str, Any]


@dataclass
class Visit:
    """One open page. A judgement is stored from this, never from what the browser sends back."""

    photo: ChosenPhoto | None = None
    picture: Picture | None = None
    item: Item | None = None
    # Counts photos chosen and comparisons asked for, so that an overtaken one can stop.
    requests: int = 0

    def chosen(self) -> ChosenPhoto:
        if self.photo is None:
            raise QacapError("Choose a photo first.")
        return self.photo


class CompareActions:
    def __init__(self, views: Views, worker: Worker, store: JudgementStore) -> None:
        self._views = views
        self._worker = worker
        self._store = store

    def choose(self, visit: Visit, source: PhotoSource | None) -> Updates:
        """Drop all that was shown of the last photo, even if this one cannot be read."""
        visit.photo = visit.picture = visit.item = None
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
        visit.photo, visit.picture = ChosenPhoto(source, photo_hash(photo)), Picture.of(small)
        # The preview is ours because browsers cannot show HEIC or TIFF.
        yield blank_page() | {"photo": small}

    def compare(self, visit: Visit, form: Form) -> Updates:
        photo, noise = visit.chosen(), _read_noise(form)
        distortion = noise.draw_for(photo.hash) if noise else None
        request = visit.requests = visit.requests + 1
        wanted = {"clean": None, "noisy": distortion} if noise else {"clean": None}

        def panel(name: str, view: View | None) -> Update:
            picture = view.picture if view else visit.picture if name == "clean" else None
            shown = {"picture": picture, "comparison": view and view.comparison}
            return {name: render("view", name=name, distortion=distortion, chosen=True, **shown)}

        views = {name: self._views.recall(photo, change) for name, change in wanted.items()}
        update = panel("clean", views["clean"]) | panel("noisy", views.get("noisy"))
        for name, change in wanted.items():
            view = views[name]
            if view is None:
                yield update
                view = yield from self._wait_for(
                    photo, change, "status", "Writing captions…", lambda: visit.requests == request
                )
                if view is None:
                    return
                update = panel(name, view)
            judged = view.comparison
        visit.item = Item(photo.hash, noise, distortion, judged)
        yield update | {
            "judgement": render("judgement", item=visit.item),
            "judgement_status": "",
            "status": render("ready", item=visit.item),
        }

    def sweep(self, visit: Visit, form: Form) -> Updates:
        photo, noise = visit.chosen(), _read_noise(form) or Noise("motion-blur")
        distortion = noise.draw_for(photo.hash)
        steps = []
        for severity in (None, *sweep.severities(distortion.kind)):
            change = None if severity is None else replace(distortion, severity=severity)
            view = self._views.recall(photo, change) or (
                yield from self._wait_for(
                    photo, change, "sweep_status", "Sweeping…", lambda: visit.photo is photo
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
        if not (item and photo and answers.pop("view_hash", None) == item.comparison.view_hash):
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

    def _wait_for(
        self,
        photo: ChosenPhoto,
        distortion: Distortion | None,
        status: str,
        working: str,
        wanted: Callable[[], bool],
    ) -> Generator[Update, None, View | None]:
        """Take a turn with the models, telling the visitor their place. None if overtaken."""
        job = self._worker.submit(lambda: self._views.make(photo, distortion))
        for ahead in self._worker.places(job, wanted):
            if not self._views.comparer.is_loaded:
                text = "Loading the models. The very first start downloads 1 GB…"
            else:
                text = f"Waiting in the queue, with {ahead} ahead of you…" if ahead else working
            yield {status: message(text, "busy")}
        return job.result() if wanted() else None


def blank_page() -> Update:
    return {
        "clean": render("view", name="clean", chosen=False),
        "noisy": "",
        "judgement": render("judgement", item=None),
        "sweep_chart": None,
        **dict.fromkeys(("status", "sweep_status", "sweep_table", "judgement_status"), ""),
    }


def _read_noise(form: Form) -> Noise | None:
    if form.get("kind") == "none":
        return None
    try:
        severity, seed = float(form["severity"]), int(form["seed"] or 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise SettingError("Severity must be from 0 to 1, and the seed a whole number.") from None
    return Noise(str(form.get("kind")), severity, seed)
