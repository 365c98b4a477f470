"""The alt text page: its layout, and what it does when a visitor acts."""

from functools import partial

import gradio as gr

from qacap.ui.captioning.actions import PhotoActions, Visit, choices_block, judgement_card
from qacap.ui.captioning.choices import MAX_CONTEXT_LENGTH, Choices
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS, example_photos
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.captioning.views import CaptionedView, UnfinishedView
from qacap.ui.services import Services
from qacap.ui.shell.gradio_parts import (
    WAITS_FOR_MODELS,
    Parts,
    Update,
    Updates,
    block,
    message,
    status_line,
)
from qacap.ui.shell.templating import render

_WRITING = "Writing alt text…"


def build(app: gr.Blocks, services: Services) -> None:
    actions = AltTextActions(services.views, services.worker)
    blank, parts = actions.blank(), Parts(Visit())
    block(render("alt_text/parts#introduction"))
    block("", "loading/bar")
    with gr.Column(min_width=0, elem_id="comparison", elem_classes="controls-first"):
        controls = choices_block(
            "alt_text",
            photos={name: example_photos()[name] for name in EXAMPLE_CONTEXTS},
            contexts=EXAMPLE_CONTEXTS,
            pairs=CONTEXT_PAIRS,
            most=MAX_CONTEXT_LENGTH,
        )
        with gr.Column(min_width=0):
            parts["heading"] = block(blank["heading"], "captioning/heading")
            parts["status"] = status_line("compare")
            parts["view"] = block(blank["view"], "captioning/heatmap", elem_id="view")
        parts["judgement"] = judgement_card(blank["judgement"])
    block(render("alt_text/parts#limits"))

    parts.on(controls.submit, actions.answer, trigger_mode="multiple", **WAITS_FOR_MODELS)


class AltTextActions(PhotoActions):
    def blank(self, turn: int = 0) -> Update:
        return {
            "heading": render("alt_text/parts#heading", turn=turn, name=""),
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
            ready = render("alt_text/parts#ready", comparison=view.comparison)
            yield _shown(choices, view, turn) | {"status": ready}


def _unfinished(choices: Choices, view: UnfinishedView) -> Update:
    shown = {"picture": view.picture, "so_far": view.answers, "context": choices.context}
    return {"view": render("alt_text/view", comparison=None, **shown)}


def _shown(choices: Choices, view: CaptionedView | None, turn: int) -> Update:
    # With no context the two are the same, so there is nothing to judge.
    item = choices.to_judge(view) if view and choices.context else None
    comparison = view and view.comparison
    return {
        "heading": render("alt_text/parts#heading", turn=turn, name=choices.name),
        "view": render(
            "alt_text/view",
            picture=choices.photo.picture,
            comparison=comparison,
            so_far={},
            context=choices.context,
        ),
        "judgement": render("judgement/form", item=item),
    }
