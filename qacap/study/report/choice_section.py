"""How often each system's captions got each choice of a single- or multiple-choice question."""

from collections.abc import Iterator, Sequence

from qacap.study.protocol import NONE
from qacap.study.report.blocks import Block, Plot, Section, Series, group_name, panels
from qacap.study.report.building import QuestionResults
from qacap.study.report.cells import cell
from qacap.study.report.question_section import grid, sample_sizes
from qacap.study.report.wording import counted, listed, noise_name
from qacap.text_table import Table


def choice_section(choices: Sequence[QuestionResults]) -> Section:
    """`choices` holds the results of each of one question's choices."""
    first = choices[0]
    title = first.measure.title.partition(":")[0]
    blocks = [*_rates(choices), *_differences(choices), *_by_noise(choices)]
    return Section(title, f"{first.measure.text} {sample_sizes(first)}", blocks)


def _rates(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    by_panel: dict[str, Series] = {}
    for choice in choices:
        for title, results in panels(choice):
            for system, figure in results.systems.items():
                by_panel.setdefault(title, {}).setdefault(system, {})[choice.measure.label] = figure
    none = {each.measure.label for each in choices if each.measure.id.endswith(f".{NONE}")}
    for title, series in by_panel.items():
        table = grid(f"How often each was chosen: {title.lower()}", "Choice", series, ".1%")
        yield Block(_commonest(series, none), table, Plot("Share of answers", series, True))


def _commonest(series: Series, ignored: set[str]) -> str:
    sentences = []
    for system, figures in series.items():
        rates = {label: each.value for label, each in figures.items() if label not in ignored}
        top = max(rates.values())
        labels = listed(f'"{label}"' for label, rate in rates.items() if rate == top)
        chose = f"most often chose {labels} ({top:.1%})" if top else "chose none of these"
        sentences.append(f"For {system}, raters {chose}.")
    return " ".join(sentences)


def _differences(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    compared = [
        (choice.measure.label, title, each)
        for choice in choices
        for title, results in panels(choice)
        for each in results.comparisons
    ]
    if not compared:
        return
    rows = [
        [label, f"{each.system} vs {each.rival}", title, cell(each.figure, "+.1%")]
        for label, title, each in compared
    ]
    clear = sum(each.outlook.state in ("above", "below") for *_, each in compared)
    finding = (
        f"The interval excludes zero in {clear} of {counted(len(rows), 'row')}. Among many rows, "
        "about one in twenty does so by chance."
        if any(each.outlook.state != "unknown" for *_, each in compared)
        else "There are too few data to tell the systems apart."
    )
    header = ["Choice", "Pair", "Raters", "First less second"]
    yield Block(finding, Table("Differences between systems", header, rows))


def _by_noise(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    for group in choices[0].groups:
        series: Series = {}
        for choice in choices:
            for condition, results in choice.groups[group].by_noise.items():
                row = f"{choice.measure.label}, with {noise_name(condition)}"
                for system, figure in results.systems.items():
                    series.setdefault(system, {})[row] = figure
        if series:
            table = grid(f"Choices by noise, for {group_name(group)}", "Choice", series, ".1%")
            yield Block("Each rate is of the answers given under that noise.", table)
