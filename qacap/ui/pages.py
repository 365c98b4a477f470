"""The Gradio pages, and their addresses."""

from collections.abc import Sequence

import gradio as gr

from qacap.evaluation.results import Results
from qacap.feedback.handover import HandOver
from qacap.feedback.judgement_store import JudgementStore
from qacap.ui.alt_text.actions import AltTextActions
from qacap.ui.alt_text.page import build_alt_text_page
from qacap.ui.api import add_caption_route
from qacap.ui.compare.actions import CompareActions
from qacap.ui.compare.page import build_compare_page
from qacap.ui.markup import block
from qacap.ui.navigation import PLACES
from qacap.ui.results.page import build_results_page
from qacap.ui.safety.actions import SafetyActions
from qacap.ui.safety.page import build_safety_page
from qacap.ui.templating import render
from qacap.ui.views import Views
from qacap.ui.worker import Worker


def build_pages(
    views: Views,
    worker: Worker,
    store: JudgementStore,
    hand_over: HandOver | None,
    results: Sequence[Results],
    max_bytes: int,
) -> gr.Blocks:
    app = gr.Blocks(title="qacap", analytics_enabled=False, fill_width=True)
    with app:
        _header("/")
        build_compare_page(CompareActions(views, worker, store, hand_over), max_bytes)
        add_caption_route(views, worker)
    with app.route(PLACES["/alt-text"], "/alt-text"):
        _header("/alt-text")
        build_alt_text_page(AltTextActions(views, worker, store), max_bytes)
    with app.route(PLACES["/safety"], "/safety"):
        _header("/safety")
        build_safety_page(app, SafetyActions(views, worker), max_bytes)
    with app.route(PLACES["/results"], "/results"):
        _header("/results")
        build_results_page(app, results)
    return app


def _header(here: str) -> None:
    """The style sheet hides Gradio's, which has no name, skip link or mark on the present page."""
    block(render("header", places=PLACES, here=here), "header")
