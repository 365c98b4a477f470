"""The results page: what `qacap evaluate` wrote, beside the paper's figures."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import gradio as gr
import plotly.graph_objects as go

from qacap.evaluation.results import Results
from qacap.evaluation.tables import cider_table, full_table
from qacap.ui.curves import find_curves, shared_top
from qacap.ui.markup import block, render
from qacap.ui.paper import PAPER_TABLES


def build_results_page(page: gr.Blocks, files: Sequence[Results]) -> None:
    """Tables and charts are made at the first visit, so that they do not slow the start."""
    parts: dict[gr.HTML | gr.Plot, Callable[[], str | go.Figure]] = {}
    block(render("results_introduction", files=files))
    for number, results in enumerate(files):
        with gr.Column(elem_classes="card"):
            block(render("results_heading", results=results, number=number))
            curves = find_curves(results)
            with gr.Row(visible=bool(curves), elem_classes="curves"):
                for curve in curves:
                    with gr.Column(min_width=260):
                        plot = gr.Plot(container=False, elem_classes="chart")
                        parts[plot] = partial(curve.chart, shared_top(results))
                        block(render("finding", curve=curve))
            parts[block()] = partial(_tables, results)

    @cache
    def fill() -> list[str | go.Figure]:
        return [make() for make in parts.values()]

    page.load(
        lambda: dict(zip(parts, fill(), strict=True)),
        outputs=list(parts),
        api_visibility="private",
        show_progress="hidden",
    )


def _tables(results: Results) -> str:
    return render(
        "results_tables",
        results=results,
        summary=cider_table(results),
        paper=results.paper_table and PAPER_TABLES[results.paper_table],
        details=map(full_table, results.slices),
    )
