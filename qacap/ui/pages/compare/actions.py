"""What the compare page does when a visitor acts. Each action yields the parts that change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from qacap.errors import QacapError
from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.photos.noise import Distortion, Noise
from qacap.ui.captioning.actions import PhotoActions, Visit
from qacap.ui.captioning.choices import Choices
from qacap.ui.captioning.views import CaptionedView, UnfinishedView, ViewRequest, Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.compare import sweep
from qacap.ui.pages.compare.gallery import role_of
from qacap.ui.shell.gradio_parts import Form, Update, Updates, message
from qacap.ui.shell.templating import render

# By the name of its panel, "noisy" or "clean". The first is the one that is judged.
_PanelViews = Mapping[str, CaptionedView | None]
_NO_SWEEP: Update = {"sweep_chart": None, "sweep_status": "", "sweep_table": ""}


class CompareActions(PhotoActions):
    def __init__(self, views: Views, worker: Worker, hand_over: HandOver | None) -> None:
        super().__init__(views, worker)
        self._hand_over = hand_over

    def blank(self, turn: int = 0) -> Update:
        return _NO_SWEEP | {
            "heading": render("compare/parts#heading", turn=turn, choices=None),
            "noisy": "",
            "clean": render("compare/parts#no_photo"),
            "hand_over": "",
            "judgement": render("judgement/form", item=None),
        }

    def opening(self, choices: Choices) -> Update:
        """The page as it is served. It has a status only if its captions are all there."""
        views = self._recall(choices)
        status = {"status": _ready(choices, views, is_news=False)} if all(views.values()) else {}
        return self._shown(choices, views, 0) | status

    def recall(self, visit: Visit, form: Form) -> Update:
        """What `answer` is about to show, if it is all known."""
        turn = visit.note_turn(form)
        with suppress(QacapError):
            choices = Choices.read(form, self.views)
            views = self._recall(choices)
            update = self._shown(choices, views, turn) if all(views.values()) else {}
            return update if visit.turn == turn else {}
        return {}

    def sweep(self, visit: Visit, form: Form) -> Updates:
        choices = Choices.read(form, self.views)
        subject = visit.swept = _sweep_subject(choices)
        distortion, steps = _swept_noise(choices), []
        for severity in (None, *sweep.severities(distortion.kind)):
            change = None if severity is None else replace(distortion, severity=severity)
            request = replace(choices.request, distortion=change)
            view = self.views.recall(request) or (
                yield from self._wait_for(
                    request, "sweep_status", "Sweeping…", lambda: visit.swept == subject
                )
            )
            if view is None or visit.swept != subject:
                yield _NO_SWEEP
                return
            steps.append(sweep.SweepStep(change, view.comparison))
            yield {
                "sweep_chart": sweep.chart(distortion.kind, steps),
                "sweep_table": render(
                    "compare/parts#sweep_table", kind=distortion.kind, steps=steps
                ),
            }
        yield {"sweep_status": message(sweep.finding(steps))}

    def hand_over(self, _: Visit, form: Form) -> Updates:
        choices = Choices.read(form, self.views)
        views = self._recall(choices)
        judged, in_doubt = next(iter(views.values())), _most_in_doubt(views)
        if not (self._hand_over and judged and in_doubt):
            raise QacapError("Not sent: the page is out of date. Press Compare first.")
        if form.get("shown") != choices.to_judge(judged).id or form.get("consent") != "on":
            raise QacapError("Not sent: first agree to share this photo.")
        panel, reason = in_doubt
        photo = _requests(choices)[panel].open()
        token = self._hand_over.ask(photo, reason, question=choices.question)
        yield {
            "hand_over": "",
            "hand_over_status": render("compare/parts#handed_over", token=token),
        }

    def _answer(self, visit: Visit, choices: Choices, turn: int) -> Updates:
        if visit.swept not in (None, _sweep_subject(choices)) and visit.turn == turn:
            visit.swept = None
            yield _NO_SWEEP
        views = self._recall(choices)
        working = "Answering the question…" if choices.question else "Writing captions…"
        for name, request in _requests(choices).items():
            if views[name] is None:
                yield self._shown(choices, views, turn) | {"status": message(working, "busy")}
                # Only the first panel is watched, and the two models are quicker together.
                is_first = name == next(iter(views))
                meanwhile = partial(_unfinished_panel, name, choices) if is_first else None
                views[name] = yield from self._wait_for(
                    request, "status", working, lambda: visit.turn == turn, meanwhile
                )
                if views[name] is None:
                    return
        yield self._shown(choices, views, turn) | {"status": _ready(choices, views, is_news=True)}

    def _recall(self, choices: Choices) -> dict[str, CaptionedView | None]:
        return {name: self.views.recall(each) for name, each in _requests(choices).items()}

    def _shown(self, choices: Choices, views: _PanelViews, turn: int) -> Update:
        judged = next(iter(views.values()))
        item = choices.to_judge(judged) if judged else None
        offered = self._hand_over and item and _most_in_doubt(views)
        role = role_of(choices, self.views)
        return {
            "heading": render("compare/parts#heading", turn=turn, choices=choices, role=role),
            "noisy": "",
            **{name: _panel(name, choices, view) for name, view in views.items()},
            "hand_over": render("compare/parts#hand_over", item=item, hours=KEEP_HOURS)
            if offered
            else "",
            "judgement": render("judgement/form", item=item),
        }


def _requests(choices: Choices) -> dict[str, ViewRequest]:
    noisy = {"noisy": choices.request} if choices.noise else {}
    return noisy | {"clean": replace(choices.request, distortion=None)}


def _unfinished_panel(name: str, choices: Choices, view: UnfinishedView) -> Update:
    return {name: _panel(name, choices, view)}


def _panel(name: str, choices: Choices, view: CaptionedView | UnfinishedView | None) -> str:
    request = _requests(choices)[name]
    return render(
        "compare/view",
        name=name,
        is_lead=name == "noisy" or choices.noise is None,
        distortion=request.distortion,
        picture=view.picture if view else None if request.distortion else choices.photo.picture,
        question=choices.question,
        comparison=view.comparison if isinstance(view, CaptionedView) else None,
        so_far=view.answers if isinstance(view, UnfinishedView) else {},
    )


def _ready(choices: Choices, views: _PanelViews, is_news: bool) -> str:
    judged = next(filter(None, views.values()))
    return render("compare/parts#ready", item=choices.to_judge(judged), is_news=is_news)


def _most_in_doubt(views: _PanelViews) -> tuple[str, str] | None:
    """The panel with a withheld caption or else a hedged one, and what its user is told."""
    in_doubt = (
        (name, answer.caption.message or "")
        for verdict in ("withhold", "hedge")
        for name, view in sorted(views.items())  # the clean photo first
        for answer in (view.comparison.answers if view else ())
        if answer.caption.verdict == verdict
    )
    return next(in_doubt, None)


def _swept_noise(choices: Choices) -> Distortion:
    return (choices.noise or Noise("shake")).draw_for(choices.photo.hash)


def _sweep_subject(choices: Choices) -> object:
    """All that a sweep depends on. The severity is not part of it, since that is what is swept."""
    noise = choices.noise and replace(choices.noise, severity=None)
    return choices.photo.hash, noise, choices.pair, choices.question
