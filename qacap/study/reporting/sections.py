"""A whole report in words, tables and charts."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from qacap.plots import Plot, Series
from qacap.study.management.participation import participation_table
from qacap.study.reporting.blocks import (
    Block,
    Section,
    cell,
    panels,
)
from qacap.study.reporting.question_sections import choice_section, question_section, was_picked
from qacap.study.reporting.score_sections import judge_section, scores_section
from qacap.study.reporting.study_report import Report
from qacap.study.snapshot import OMISSIONS
from qacap.study.statistics.jackknife import FEWEST_PHOTOS, FEWEST_RATERS
from qacap.study.statistics.measure_results import Proportion
from qacap.study.wording import RATERS, counted, listed, quota_rule
from qacap.tables import Table, one_line

# Krippendorff's lowest for drawing tentative conclusions.
_TENTATIVE_ALPHA = 0.667
_SKIP_REASONS_SHOWN = 10
_Shares = list[tuple[str, str, Proportion]]


def sections(report: Report) -> list[Section]:
    """The report in the order in which it is read."""
    found = [progress_section(report), *_question_sections(report)]
    if report.questions:
        about_raters = [_agreement(report), *_position_bias(report)]
        found += [Section("Reliability", "", about_raters), scores_section(report)]
    found += [*map(judge_section, report.judges), Section("Methods", report.methods, [])]
    return list(map(_as_simulated, found)) if report.simulated else found


def heading(report: Report) -> str:
    return f"{report.study}{' (simulated)' if report.simulated else ''}: {report.title}"


def summary(report: Report) -> str:
    """The report's opening sentences."""
    return (
        f"{report.simulated or ''} {counted(report.judgements, 'judgement')} by "
        f"{counted(report.raters, 'rater')}, of "
        f"{listed(report.systems)} on {counted(report.photos, 'photo')}. Brackets hold 95% "
        f"intervals over photos and raters. A figure needs {FEWEST_PHOTOS} rated photos and "
        f"{FEWEST_RATERS} raters to get one, and answers that vary."
    ).strip()


def as_text(report: Report) -> str:
    """The report for a terminal."""

    def wrap(text: str) -> str:
        return textwrap.fill(one_line(text), 100, break_on_hyphens=False)

    parts = [wrap(f"# {heading(report)}"), wrap(summary(report))]
    for section in sections(report):
        parts += [f"## {section.title}", wrap(section.introduction)]
        for block in section.blocks:
            parts += ["\n".join([block.table.as_text(), *map(wrap, [block.finding, *block.notes])])]
    return "\n\n".join(filter(None, parts))


def _as_simulated(section: Section) -> Section:
    """Any table or chart may be copied out by itself, so each says what it is."""
    blocks = [
        replace(
            block,
            table=replace(block.table, caption=f"Simulated: {block.table.caption}"),
            plot=block.plot and replace(block.plot, axis=f"Simulated: {block.plot.axis}"),
        )
        for block in section.blocks
    ]
    return replace(section, blocks=blocks)


def _question_sections(report: Report) -> Iterator[Section]:
    for _, same in groupby(report.questions, lambda each: each.measure.question):
        parts = list(same)
        choices = [each for each in parts if each.measure.kind == "choice"]
        yield choice_section(choices) if choices else question_section(parts[0], report.noun)


def _agreement(report: Report) -> Block:
    rows: list[list[object]] = []
    series: Series = {}
    for question in filter(was_picked, report.questions):
        for title, results in panels(question):
            found, name = results.agreement, question.measure.title
            rows.append([name, title, found.level, f"{found.items:,}", cell(found.alpha)])
            if found.alpha:
                series.setdefault(title, {})[name] = found.alpha
    header = ["Question", "Raters", "Level", "Items rated twice or more", "Alpha"]
    table = Table("Krippendorff's alpha", header, rows)
    alphas = sorted(alpha.value for each in series.values() for alpha in each.values())
    if not alphas:
        return Block(
            "Alpha needs items with two raters, and answers that are not all alike.", table
        )
    least, most = f"{alphas[0]:z.2f}", f"{alphas[-1]:z.2f}"
    values = least if least == most else f"{least} at its lowest and {most} at its highest"
    if alphas[0] >= _TENTATIVE_ALPHA:
        meaning = "so raters mostly agree on single items"
    else:
        meaning = f"and under {_TENTATIVE_ALPHA} a single rater's answer is not to be relied on"
    plot = Plot("Alpha (0 is chance, 1 is full agreement)", series, False, (0, 1), 0)
    return Block(f"Alpha is {values}, {meaning}.", table, plot)


def _position_bias(report: Report) -> Iterator[Block]:
    shares = [
        (question.measure.title, title, results.first_shown_wins)
        for question in report.questions
        for title, results in panels(question)
        if results.first_shown_wins
    ]
    if not shares:
        return
    name, title, share = _furthest_from_chance(shares)
    verdict = {
        None: "There are too few data to tell whether position matters",
        True: "Position matters",
        False: "There is no clear position bias",
    }[_differs_from_chance(share)]
    finding = (
        f"{verdict}: {'at the extreme, ' if len(shares) > 1 else ''}the {report.noun} shown first "
        f"won {cell(share.figure, '.1%')} of decisive votes on {name.lower()} by {title.lower()}."
    )
    series: Series = {}
    for name, title, share in shares:
        series.setdefault(title, {})[name] = share.figure
    rows = [[*names, f"{each.answers:,}", cell(each.figure, ".1%")] for *names, each in shares]
    table = Table("Position bias", ["Question", "Raters", "Answers", "First shown wins"], rows)
    yield Block(finding, table, Plot("First shown wins", series, True, (0, 1), 0.5))


def _differs_from_chance(share: Proportion) -> bool | None:
    """None without an interval."""
    low, high = share.figure.low, share.figure.high
    return None if low is None or high is None else not low <= 0.5 <= high


def _furthest_from_chance(shares: _Shares) -> tuple[str, str, Proportion]:
    def strength(row: tuple[str, str, Proportion]) -> tuple[int, float]:
        return [None, False, True].index(_differs_from_chance(row[2])), abs(
            row[2].figure.value - 0.5
        )

    return max(shares, key=strength)


def progress_section(report: Report) -> Section:
    groups, absent = report.participation, report.absent_groups
    sentences = [
        f"The study is {report.state}.",
        quota_rule(report.raters_per_item, len(groups) + len(absent)),
    ]
    if groups:
        sentences += [f"No {RATERS[group]} has taken part." for group in absent]
    elif not report.omitted:
        sentences.insert(0, "Nobody has rated anything yet.")
    if report.automatic_ties:
        pairs = counted(report.automatic_ties, "pair")
        sentences.append(f"The study has {pairs} of identical {report.noun}s, tied without a vote.")
    blocks = [*_raters(report), *_omitted(report), *_skips(report), *_no_answers(report)]
    return Section("Progress", " ".join(sentences), blocks)


def _raters(report: Report) -> Iterator[Block]:
    if not (groups := report.participation):
        return
    flagged = sum(each.flagged for each in groups.values())
    finding = (
        f"{flagged:,} of {counted(report.raters, 'rater')} failed an attention check, and figures "
        'include them unless marked "without flagged".'
        if flagged
        else "None of these raters failed an attention check."
    )
    yield Block(finding, participation_table("Raters", groups))


def _omitted(report: Report) -> Iterator[Block]:
    if report.omitted:
        rows = [
            [OMISSIONS[reason].capitalize(), f"{each.raters:,}", f"{each.judgements:,}"]
            for reason, each in report.omitted.items()
        ]
        total = counted(sum(each.judgements for each in report.omitted.values()), "judgement")
        table = Table("Left out", ["Reason", "Raters", "Judgements"], rows)
        yield Block(f"No figure or quota includes these raters' {total}.", table)


def _skips(report: Report) -> Iterator[Block]:
    if reasons := report.skip_reasons:
        commonest = islice(reasons.items(), _SKIP_REASONS_SHOWN)
        rows = [[_shortened(reason), f"{times:,}"] for reason, times in commonest]
        finding = f"No figure includes the {counted(sum(reasons.values()), 'skip')}."
        yield Block(finding, Table("Commonest reasons to skip", ["Reason", "Skips"], rows))


def _no_answers(report: Report) -> Iterator[Block]:
    if report.no_answers:
        rows = [[name, f"{n.empty:,} of {n.captions:,}"] for name, n in report.no_answers.items()]
        said = "could not tell" if report.task == "questions" else "gave no answer"
        finding = f"Where a system {said}, raters judged that. It has no words to mark."
        yield Block(finding, Table("No answer", ["System", "Cases with no answer"], rows))


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:79]}…"
