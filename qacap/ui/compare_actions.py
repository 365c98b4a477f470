"""What the compare page does when a visitor acts. Each action yields the parts that change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from qacap.compare import Comparer, Comparison
from qacap.errors import QacapError, SettingError
from qacap.images import PhotoSource, open_photo, photo_hash
from qacap.noise import Noise
from qacap.study.judgement import Item, Judgement
from qacap.study.store import JudgementStore
from qacap.ui import sweep
from qacap.ui.markup import NOISE_LABELS, message, model_label, percent, render
from qacap.ui.pictures import preview

Updates = Iterator[dict[str, Any]]
Form = Mapping[str, Any]


@dataclass
class Visit:
    """One open page. A judgement is stored from this, never from what the browser sends back."""

    source: PhotoSource | None = None
    item: Item | None = None


class CompareActions:
    def __init__(self, comparer: Comparer, store: JudgementStore) -> None:
        self._comparer = comparer
        self._store = store

    def choose(self, visit: Visit, source: PhotoSource | None) -> Updates:
        """Drop all that was shown of the last photo, even if this one cannot be read."""
        visit.source = visit.item = None
        yield blank_page() | ({"photo": None} if source is None else {})
        if source is None:
            return
        try:
            photo = open_photo(source)
        except QacapError:
            yield {"photo": None}
            raise
        visit.source = source
        # Browsers cannot show HEIC or TIFF themselves.
        yield {"photo": preview(photo)}

    def compare(self, visit: Visit, form: Form) -> Updates:
        source, noise = visit.source, _read_noise(form)
        photo = _open_chosen(visit)
        distortion = noise.draw(photo) if noise else None
        views = {"clean": photo}
        if distortion:
            views["noisy"] = distortion.apply(photo)

        def panel(view: str, comparison: Comparison | None) -> dict[str, str]:
            shown = {"photo": views.get(view), "distortion": distortion, "comparison": comparison}
            return {view: render("view", view=view, **shown)}

        yield panel("clean", None) | panel("noisy", None) | {"status": self._working()}
        for view, pixels in views.items():
            comparison = self._comparer.compare(pixels)
            if visit.source is not source:
                return  # another photo was chosen meanwhile
            yield panel(view, comparison)
        visit.item = Item(photo_hash(photo), noise, distortion, comparison)
        yield {
            "judgement": render("judgement", item=visit.item),
            "judgement_status": "",
            "status": render("ready", view=view, said=_in_words(comparison)),
        }

    def sweep(self, visit: Visit, form: Form) -> Updates:
        source, noise = visit.source, _read_noise(form) or Noise("motion-blur")
        photo = _open_chosen(visit)
        distortion = noise.draw(photo)
        kind = distortion.kind
        yield {"sweep_status": message(f"Sweeping: {NOISE_LABELS[kind].lower()}…", "busy")}
        steps = []
        for severity in (None, *sweep.severities(kind)):
            view = (
                photo if severity is None else replace(distortion, severity=severity).apply(photo)
            )
            steps.append(sweep.SweepStep(severity, self._comparer.compare(view)))
            if visit.source is not source:
                return
            yield {
                "sweep_chart": sweep.chart(kind, steps),
                "sweep_table": render("sweep_table", kind=kind, steps=steps),
            }
        yield {"sweep_status": message(sweep.finding(steps))}

    def judge(self, visit: Visit, form: Form) -> Updates:
        answers, item = dict(form), visit.item
        if item is None or answers.pop("view_hash", None) != item.comparison.view_hash:
            raise QacapError("Not saved: these captions are out of date. Compare the photo again.")
        if "preference" not in answers:
            raise QacapError("Not saved: choose which caption is better.")
        keep_photo = answers.pop("keep_photo", None)
        judgement = Judgement.parse(answers, "Not saved")
        yield {"judgement_status": message("Saving…", "busy")}
        try:
            replaced = self._store.save(
                item, judgement, _open_chosen(visit) if keep_photo else None
            )
        except QacapError as error:
            raise QacapError(f"Not saved. {error} Your answers are still here.") from error
        tally = self._store.tally(item)
        saved = render("saved", item=item, replaced=replaced, kept=keep_photo, tally=tally)
        yield {"judgement_status": saved}

    def _working(self) -> str:
        if self._comparer.is_loaded:
            return message("Writing captions…", "busy")
        return message("Loading the models. The very first start downloads 1 GB…", "busy")


def blank_page() -> dict[str, Any]:
    return {
        "clean": render("view", view="clean", photo=None, distortion=None, comparison=None),
        "noisy": "",
        "judgement": render("judgement", item=None),
        "sweep_chart": None,
        **dict.fromkeys(("status", "sweep_status", "sweep_table", "judgement_status"), ""),
    }


def _open_chosen(visit: Visit) -> Image.Image:
    if visit.source is None:
        raise QacapError("Choose a photo first.")
    if isinstance(visit.source, str) and not Path(visit.source).exists():
        raise QacapError("The upload has been deleted, for your privacy. Choose the photo again.")
    return open_photo(visit.source)


def _read_noise(form: Form) -> Noise | None:
    if form.get("kind") == "none":
        return None
    try:
        severity, seed = float(form["severity"]), int(form["seed"] or 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise SettingError("Severity must be from 0 to 1, and the seed a whole number.") from None
    return Noise(str(form.get("kind")), severity, seed)


def _in_words(comparison: Comparison) -> str:
    return " ".join(
        f"{model_label(answer.model)}, confidence {percent(answer.caption.confidence)}: "
        f"{answer.caption.text}"
        for answer in comparison.answers
    )
