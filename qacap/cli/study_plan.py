"""`qacap study plan` and `qacap study simulate`, which come before any rater does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from qacap import study
from qacap.cli.serve import database_file

_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def _option(name: str, metavar: str, text: str) -> Callable[[Any], Any]:
    """Its value is checked where Python's and the pages' are."""
    return click.option(f"--{name}", metavar=metavar, help=text)


_win_rate = _option("win-rate", "P", "The share of votes that the better system wins, such as 0.6.")
_difference = _option("difference", "D", "How far it is ahead on a scale, or in a rate.")
_question = _option("question", "ID", "The question that the effect is on.  [default: the first]")


@click.command()
@_option("protocol", "NAME|FILE", "[default: pairwise, or thumb for a difference]")
@_option("systems", "N", "How many are compared.  [default: 2]")
@_win_rate
@_difference
@_question
@_option("pilot", "NAME", "A study from which to measure all that you do not give.")
@_option("power", "P", "The chance of showing the effect, if it is there.  [default: 0.8]")
@_option("raters-per-item", "N", "[default: 3]")
@_option("items-per-rater", "N", "[default: ten minutes' worth, or fewer so as to have 20 raters]")
@_option("hourly-pay", "PAY", "In any currency.  [default: 9]")
@_option("seconds-per-item", "S", "[default: a guess from the protocol]")
@_option("spread", "SD", "One answer's standard deviation.  [default: a quarter of the scale]")
@_option("photo-likeness", "R", "The correlation of two answers on one item.  [default: 0.3]")
@_option("rater-likeness", "R", "That of one rater's answers on one system.  [default: 0.02]")
@click.option("--independent", is_flag=True, help="Give each judgement its own photo and rater.")
@database_file
@_json
def plan(as_json: bool, **options: Any) -> None:
    """Work out the photos, raters, time and cost that it takes to show an effect."""
    planned = study.plan(**_given(options))
    click.echo(planned.as_json() if as_json else planned.as_text())


@click.command()
@click.argument("name")
@click.option("--raters", required=True, metavar="N", help="How many come.")
@_option("screen-readers", "N", "How many of them use a screen reader.  [default: 0]")
@_win_rate
@_difference
@_question
@_option("seed", "N", "[default: 0]")
@click.option(
    "--output", type=click.Path(path_type=Path), help="Also write a .csv, .jsonl or .tex file."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@database_file
@_json
def simulate(as_json: bool, **options: Any) -> None:
    """Rehearse: print the report of a copy of a study, after simulated raters.

    All systems are equally good, unless you give the first a win rate or a difference.
    """
    report = study.simulate(**_given(options))
    click.echo(report.as_json() if as_json else report.as_text())


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
