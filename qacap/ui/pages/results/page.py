"""The results page: what `qacap evaluate` wrote, beside the paper's figures."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import gradio as gr
import plotly.graph_objects as go
from gradio.components import Component

from qacap.evaluation.results import Results
from qacap.evaluation.tables import caption_table, cider_table, ece_table, full_table
from qacap.ui.pages.results.curves import find_curves, shared_top
from qacap.ui.pages.results.paper import PAPER_TABLES
from qacap.ui.pages.results.reliability import Diagram, find_diagrams
from qacap.ui.services import Services
from qacap.ui.shell.events import PRIVATE
from qacap.ui.shell.markup import block, chart
from qacap.ui.shell.templating import render


def build(app: gr.Blocks, services: Services) -> None:
    """Tables and charts are made at the first visit, so that they do not slow the start."""
    files = services.results
    parts: dict[Component, Callable[[], str | go.Figure]] = {}
    block(render("results/introduction", files=files))
    for number, results in enumerate(files):
        with gr.Column(elem_classes="card"):
            block(render("results/heading", results=results, number=number))
            curves = find_curves(results)
            with gr.Row(visible=bool(curves), elem_classes="curves"):
                for curve in curves:
                    with gr.Column(min_width=260):
                        plot = chart()
                        parts[plot] = partial(curve.chart, shared_top(results))
                        block(render("results/finding", curve=curve))
            parts[block()] = partial(_tables, results)
            if diagrams := find_diagrams(results):
                parts |= _build_reliability(results, diagrams, number)

    @cache
    def fill() -> list[str | go.Figure]:
        return [make() for make in parts.values()]

    app.load(lambda: dict(zip(parts, fill(), strict=True)), outputs=list(parts), **PRIVATE)


def _build_reliability(
    results: Results, diagrams: Sequence[Diagram], number: int
) -> dict[Component, Callable[[], str | go.Figure]]:
    tables = ece_table(results), caption_table(results)
    choice = render("results/reliability_choice", diagrams=diagrams, tables=tables, number=number)
    chooser = block(choice, "shell/form")
    with gr.Row(elem_classes="diagrams"):
        plots = [chart(min_width=280) for _ in range(2)]
    makers = dict(
        zip([*plots, block()], [Diagram.chart, Diagram.histogram, _in_words], strict=True)
    )

    def choose(event: gr.EventData) -> list[str | go.Figure]:
        chosen = next((d for d in diagrams if d.title == event.form.get("diagram")), diagrams[0])
        return [make(chosen) for make in makers.values()]

    chooser.submit(choose, outputs=list(makers), trigger_mode="always_last", **PRIVATE)
    return {part: partial(make, diagrams[0]) for part, make in makers.items()}


def _in_words(diagram: Diagram) -> str:
    return render("results/reliability_words", diagram=diagram)


def _tables(results: Results) -> str:
    return render(
        "results/tables",
        results=results,
        summary=cider_table(results),
        paper=results.paper_table and PAPER_TABLES[results.paper_table],
        details=map(full_table, results.slices),
    )
