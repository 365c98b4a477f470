"""The Gradio pages, and their addresses."""

from collections.abc import Sequence

import gradio as gr
from gradio.components import Navbar

from qacap.evaluation.results import Results
from qacap.ui.compare_actions import CompareActions
from qacap.ui.compare_page import build_compare_page
from qacap.ui.results_page import build_results_page
from qacap.ui.safety_actions import SafetyActions
from qacap.ui.safety_page import build_safety_page


def build_pages(
    actions: CompareActions, results: Sequence[Results], safety: SafetyActions
) -> gr.Blocks:
    title = "qacap: can a captioner be trusted?"
    app = gr.Blocks(title=title, analytics_enabled=False, fill_width=True)
    with app:
        _navigation()
        build_compare_page(actions)
    with app.route("Safety", "/safety"):
        _navigation()
        build_safety_page(app, safety)
    with app.route("Results", "/results"):
        _navigation()
        build_results_page(app, results)
    return app


def _navigation() -> None:
    Navbar([("Rate", "study/example"), ("Run a study", "operator")], main_page_name="Compare")
