"""What the alt text page does when a visitor acts."""

from functools import partial

from qacap.ui.captioning.actions import PhotoActions, Visit
from qacap.ui.captioning.choices import Choices
from qacap.ui.captioning.views import CaptionedView, UnfinishedView
from qacap.ui.shell.events import Update, Updates
from qacap.ui.shell.markup import message
from qacap.ui.shell.templating import render

_WRITING = "Writing alt text…"


class AltTextActions(PhotoActions):
    def blank(self, turn: int = 0) -> Update:
        return {
            "heading": render("alt_text/heading", turn=turn, name=""),
            "view": render("alt_text/view", picture=None),
            "judgement": render("judgement/form", item=None),
        }

    def _answer(self, visit: Visit, choices: Choices, turn: int) -> Updates:
        view = self.views.recall(choices.request)
        if view is None:
            yield _shown(choices, None, turn) | {"status": message(_WRITING, "busy")}
            view = yield from self._wait_for(
                choices.request,
                "status",
                _WRITING,
                lambda: visit.turn == turn,
                partial(_unfinished, choices),
            )
        if view:
            ready = render("alt_text/ready", comparison=view.comparison)
            yield _shown(choices, view, turn) | {"status": ready}


def _unfinished(choices: Choices, view: UnfinishedView) -> Update:
    shown = {"picture": view.picture, "so_far": view.answers, "context": choices.context}
    return {"view": render("alt_text/view", comparison=None, **shown)}


def _shown(choices: Choices, view: CaptionedView | None, turn: int) -> Update:
    # With no context the two are the same, so there is nothing to judge.
    item = choices.to_judge(view) if view and choices.context else None
    comparison = view and view.comparison
    return {
        "heading": render("alt_text/heading", turn=turn, name=choices.name),
        "view": render(
            "alt_text/view",
            picture=choices.photo.picture,
            comparison=comparison,
            so_far={},
            context=choices.context,
        ),
        "judgement": render("judgement/form", item=item),
    }
