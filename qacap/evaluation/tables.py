"""Results as rows of text, for the terminal and the results page alike."""

from dataclasses import astuple
from pathlib import Path

from qacap.evaluation.results import ALL_PHOTOS, Results, Scores, Slice, noise_label
from qacap.files import write_atomically
from qacap.metrics.intervals import Estimate
from qacap.metrics.titles import TITLES
from qacap.table_files import as_csv, as_latex
from qacap.text_table import Table

# Below this, a bootstrap interval is far too narrow, so none is shown.
FEWEST_FOR_AN_INTERVAL = 10
_FAILURES = ("invented_objects", "invented_names", "photo_match", "no_answer", "withheld", "words")
_RESPONSES = ("declines", "vague", "invents", "withheld")


def figure(score: Estimate, photos: int, sign: str = "", digits: int = 1) -> str:
    """A score with its interval in brackets."""
    value, low, high = (f"{each:{sign}z.{digits}f}" for each in astuple(score))
    interval = "too few to tell" if photos < FEWEST_FOR_AN_INTERVAL else f"{low} to {high}"
    return f"{value} ({interval})"


def share(score: Estimate | None, photos: int) -> str:
    """A figure between 0 and 1, or near it."""
    return "not defined" if score is None else figure(score, photos, digits=2)


def cider_table(results: Results) -> Table:
    """Each system on each slice, and its lead over the first system.

    Without references there is no CIDEr, and the results' headline score takes its place.
    """
    first, *others = results.systems
    names = [*results.systems, *(f"{name} minus {first}" for name in others)]
    columns = [
        [figure(rows[name][results.headline], each.photos, _sign(name, each)) for name in names]
        for each in results.slices
        for rows in [_named_scores(each)]
    ]
    labels = list(map(_counted, results.slices))
    caption = f"{TITLES[results.headline]}, with 95% intervals"
    if len(labels) > len(names):
        rows = [[label, *column] for label, column in zip(labels, columns, strict=True)]
        return Table(caption, ["Photos (number)", *names], rows)
    return Table(
        caption, ["System", *labels], [[*row] for row in zip(names, *columns, strict=True)]
    )


def full_table(each: Slice) -> Table:
    """Every score of every system, and every paired difference."""
    metrics = list(dict.fromkeys(metric for scores in each.scores.values() for metric in scores))
    rows = [
        [name, *(_cell(scores.get(metric), each, _sign(name, each)) for metric in metrics)]
        for name, scores in _named_scores(each).items()
    ]
    header = ["System", *(TITLES.get(metric, metric) for metric in metrics)]
    return Table(f"{each.label}: {each.photos:,} photo(s)", header, rows)


def failure_table(results: Results) -> Table:
    """How often each system invents or gives no answer, beside people. It may have no rows."""
    whole = [each for each in results.slices if each.group == ALL_PHOTOS]
    measured = [name for name in _FAILURES if name in next(iter(whole[0].scores.values()))]
    rows = [
        [f"{name}, {_counted(each)}", *(_cell(scores.get(metric), each) for metric in measured)]
        for each in (whole if measured else ())
        for name, scores in each.scores.items()
    ]
    if rows and results.people:
        people = (_cell(results.people.get(metric), whole[0]) for metric in measured)
        rows.append(["People, each against the other references", *people])
    header = ["System and photos (number)", *(TITLES[metric] for metric in measured)]
    return Table("Inventions and missing answers", header, rows)


def loss_table(results: Results) -> Table:
    """Each system's paired loss from the clean photos to each noise. It may have no rows."""
    rows = [
        [
            _counted(each),
            *(_cell(each.losses[name][results.headline], each) for name in results.systems),
        ]
        for each in results.slices
        if each.losses
    ]
    caption = f"{TITLES[results.headline]} lost to noise: clean minus noisy, paired"
    return Table(caption, ["Photos (number)", *results.systems], rows)


def uncaptionable_table(results: Results) -> Table:
    """What each system says where people saw nothing. It may have no rows."""
    rows = [
        [
            f"{name}, {noise_label(each.noise)} ({each.photos:,})",
            *(_cell(scores.get(metric), each) for metric in _RESPONSES),
        ]
        for each in results.uncaptionable
        for name, scores in each.scores.items()
    ]
    header = ["System and photos (number)", *(TITLES[metric] for metric in _RESPONSES)]
    return Table("Photos that people could not caption", header, rows)


def finding_tables(results: Results) -> list[Table]:
    """Those of the tables of failures, losses and uncaptionable photos that have rows."""
    tables = failure_table(results), loss_table(results), uncaptionable_table(results)
    return [table for table in tables if table.rows]


def ece_table(results: Results) -> Table:
    """The paper's figure 3c, with the calibrated error beside the raw one."""
    columns = [
        (name, metric)
        for name, scores in results.slices[0].scores.items()
        for metric in ("raw_ece", "ece")
        if metric in scores
    ]
    titles = [f"{name}, {'calibrated' if metric == 'ece' else 'raw'}" for name, metric in columns]
    rows = [
        [_counted(each), *(_cell(each.scores[name].get(metric), each) for name, metric in columns)]
        for each in results.slices
    ]
    return Table("Word ECE in percent: lower is better", ["Photos (number)", *titles], rows)


def caption_table(results: Results) -> Table:
    """How far each calibrated model's caption confidence can be trusted. It may have no rows."""
    rows = []
    for each in results.slices:
        for name, reliability in each.reliability.items():
            if found := reliability.captions:
                figures = [found.right, found.raw_auroc, found.auroc, found.brier_skill]
                figures += [found.risk_ratio_at_70, found.verdicts["withhold"]]
                # Photos that the calibration was fitted on are not among them.
                photos = sum(each.count for each in found.bins)
                label = f"{name}, {each.label} ({photos:,})"
                rows.append([label, *(share(each, photos) for each in figures)])
    titles = ["Right", "Raw AUROC", "AUROC", "Brier skill", "Error at 70% / at 100%", "Withheld"]
    return Table("Whole captions", ["Model and photos (number)", *titles], rows)


def all_tables(results: Results) -> list[Table]:
    """Every table of the results that has figures in it, the main ones first."""
    confidences = ece_table(results), caption_table(results)
    return [
        cider_table(results),
        *finding_tables(results),
        *(table for table in confidences if table.rows and len(table.header) > 1),
        *map(full_table, results.slices),
    ]


def write_tables(results: Results, folder: Path) -> None:
    """Write every table of the results as CSV and as LaTeX."""
    for table in all_tables(results):
        write_atomically(folder / f"{table.file_stem}.csv", as_csv(table))
        write_atomically(folder / f"{table.file_stem}.tex", as_latex(table).encode())


def _counted(each: Slice) -> str:
    return f"{each.label} ({each.photos:,})"


def _cell(score: Estimate | None, each: Slice, sign: str = "") -> str:
    return figure(score, each.photos, sign) if score else "none"


def _named_scores(each: Slice) -> dict[str, Scores]:
    return each.scores | {f"{gap.system} minus {gap.minus}": gap.scores for gap in each.differences}


def _sign(name: str, each: Slice) -> str:
    return "" if name in each.scores else "+"
