"""`qacap table`: the chosen systems, scores and groups of a result file, as a table or a figure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from qacap import plots
from qacap.errors import SettingError
from qacap.evaluation.report import DECLINING, chosen_parts, chosen_table
from qacap.evaluation.results import Results, Slice, result_files
from qacap.files import write_atomically
from qacap.metrics.intervals import Estimate
from qacap.metrics.titles import TITLES
from qacap.plots import Plot
from qacap.tables import Table, figure

SUFFIXES = (".tex", ".csv", *plots.SUFFIXES)


def paper_table(
    results: Path, output: Path | None, label: str | None, **chosen: Sequence[str]
) -> Table:
    """The table of a result file, or of a folder that holds one. Any `output` is written."""
    if output and output.suffix.lower() not in SUFFIXES:
        raise SettingError(f"The output must end in one of {', '.join(SUFFIXES)}.")
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise SettingError("A label can hold letters, digits and the marks : . _ and - only.")
    file, *others = result_files(results)
    if others:
        names = ", ".join(each.name for each in [file, *others])
        raise SettingError(f"{results} holds several result files. Name one of: {names}.")
    read = Results.read(file)
    if output:
        write_atomically(output, paper_file(read, output.suffix.lower(), label, **chosen))
    return _labelled(chosen_table(read, **chosen), label)


def paper_file(results: Results, suffix: str, label: str | None, **chosen: Sequence[str]) -> bytes:
    """The table or the figure, in the format of one of the `SUFFIXES`."""
    if suffix in plots.SUFFIXES:
        if not (drawn := list(chosen_plots(results, **chosen))):
            raise SettingError("These systems have none of these scores in these groups.")
        return plots.draw(drawn, suffix)
    table = _labelled(chosen_table(results, **chosen), label)
    return table.as_csv() if suffix == ".csv" else table.as_latex().encode()


def chosen_plots(results: Results, **chosen: Sequence[str]) -> Iterator[Plot]:
    """Each score from zero, and under it the paired differences, which its intervals hide."""
    systems, scores, slices = chosen_parts(results, **chosen)
    first, *others = systems
    for score in scores:
        title = TITLES.get(score, score)
        own = {name: _rows(slices, [s.scores[name].get(score) for s in slices]) for name in systems}
        if declining := _rows(slices, [each.declining.get(score) for each in slices]):
            own[DECLINING] = declining
        if any(own.values()):
            is_share = "%" in title or score.endswith("accuracy")
            yield Plot(title, own, False, (0, 100 if is_share else 0))
        leads = {
            f"{name} minus {first}": rows
            for name in others
            if (rows := _rows(slices, [s.lead(name, first, score) for s in slices]))
        }
        if leads:
            yield Plot.around_zero(f"{title}: paired difference", leads)


def _rows(slices: Sequence[Slice], figures: Sequence[Estimate | None]) -> dict[str, Estimate]:
    """As in the table, a figure that rests on few photos has no interval."""
    return {
        f"{each.label} ({each.photos:,})": shown
        for each, found in zip(slices, figures, strict=True)
        if isinstance(shown := figure(found, each.photos).figure, Estimate)
    }


def _labelled(table: Table, label: str | None) -> Table:
    return replace(table, label=label or table.label)
