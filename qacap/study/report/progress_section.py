"""How far a study has got, and whose answers the report leaves out."""

from collections.abc import Iterator, Mapping
from itertools import islice

from qacap.study.protocol import Group
from qacap.study.report.blocks import Block, Section, group_name
from qacap.study.report.building import Report
from qacap.study.report.cells import NO_FIGURE
from qacap.study.report.participation import Participation
from qacap.study.report.wording import RATERS, counted, quota_rule
from qacap.study.snapshot import OMISSIONS
from qacap.text_table import Table

_SKIP_REASONS_SHOWN = 10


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
        sentences.append(f"The study has {pairs} of identical captions, tied without a vote.")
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
    yield Block(finding, _raters_table(groups))


def _raters_table(groups: Mapping[Group, Participation]) -> Table:
    header = ["Group", "Raters", "Flagged", "Judgements", "Skips", "Items at quota", "Median time"]
    rows = [
        [
            group_name(group).capitalize(),
            *(f"{count:,}" for count in (each.raters, each.flagged, each.judgements, each.skips)),
            f"{each.items_at_quota:,} of {each.items_asked:,}",
            NO_FIGURE if each.median_seconds is None else f"{each.median_seconds:.1f} s",
        ]
        for group, each in groups.items()
    ]
    return Table("Raters", header, rows)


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
        finding = "Where a system gave no answer, raters judged that. It has no words to mark."
        yield Block(finding, Table("No answer", ["System", "Cases with no answer"], rows))


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:79]}…"
