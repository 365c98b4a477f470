"""Results as tables, for the terminal, the results page and a paper, and as a summary."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from qacap.evaluation.answers import TOLD_SCORES
from qacap.evaluation.results import ALL_PHOTOS, Results, Scores, Slice, noise_label
from qacap.files import write_atomically
from qacap.metrics.titles import TITLES, peoples_inventions
from qacap.settings import choose
from qacap.tables import Number, Table, figure, file_stem, one_line, share

_FAILURES = ("invented_objects", "invented_names", "photo_match", "no_answer", "withheld", "words")
_RESPONSES = ("declines", "vague", "invents", "withheld")
_ANSWERS = ("accuracy", "answered", "wrong", "answers_unanswerable")
_NUMBERS = ("numbers", "invented_numbers", "no_answer", "words")
_CONFIDENCE = ("coverage_at_10", "coverage_at_20", "answer_ece", "auroc")
_TOLD = "told_"
DECLINING = "Always declining"
COLUMNS, LINES = 100, 24

_BRIEF = {
    "invented_objects": ("Invents", "objects"),
    "invented_names": ("Invents", "names"),
    "photo_match": ("Photo", "match"),
    "answered": ("", "Answered"),
    "wrong": ("Of those,", "wrong"),
    "answers_unanswerable": ("Answers what", "people can't"),
    "coverage_at_20": ("Coverage at", "20% risk"),
}
_GAP = "  "
_Line = list[str]
# A row's label, with its photos and its scores.
_Entry = tuple[str, Slice, Scores]


def main_table(results: Results) -> Table:
    """Each system's main score on each slice, and its lead over the first system.

    Accuracy misleads without the share answered, so answers have several scores on all photos.
    """
    if results.task == "questions":
        return _answers_table("Answers, with 95% intervals", results, _ANSWERS)
    first, *others = results.systems
    names = [*results.systems, *(f"{name} minus {first}" for name in others)]
    columns = [
        [figure(rows[name][results.headline], each.photos, _sign(name, each)) for name in names]
        for each in results.slices
        for rows in [_named_scores(each)]
    ]
    labels, names = list(map(_counted, results.slices)), [_covering(n, results) for n in names]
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
        [name, *(_cell(scores, metric, each, _sign(name, each)) for metric in metrics)]
        for name, scores in _named_scores(each).items()
    ]
    header = ["System", *(TITLES.get(metric, metric) for metric in metrics)]
    return Table(f"{each.label}: {each.photos:,} photo(s)", header, rows)


def finding_tables(results: Results) -> list[Table]:
    """How the systems fail: by group, by inventing, and under noise."""
    first, *rest = (_answer_findings if results.task == "questions" else _caption_findings)(results)
    caption = f"{TITLES[results.headline]} lost to noise: clean minus noisy, paired"
    losses = _across(caption, results, [(s, s.losses) for s in results.slices if s.losses])
    return [table for table in (first, losses, *rest) if table.rows]


def _caption_findings(results: Results) -> list[Table]:
    failures = [entry for each in results.whole for entry in _entries(each, _counted(each))]
    people = "People, each against the other references", results.whole[0], results.people
    responses = [
        entry
        for each in results.uncaptionable
        for entry in _entries(each, f"{noise_label(each.noise)} ({each.photos:,})")
    ]
    return [
        _table("Inventions and missing answers", [*failures, people], _FAILURES),
        _table("Photos that people could not caption", responses, _RESPONSES),
    ]


def _answer_findings(results: Results) -> list[Table]:
    groups = (each for each in results.slices if each.group != ALL_PHOTOS)
    by_group = [(each, each.scores | {DECLINING: each.declining}) for each in groups]
    told = [
        (label, each, {n: scores[_TOLD + n] for n in TOLD_SCORES if _TOLD + n in scores})
        for each in results.whole
        for label, _, scores in _entries(each, _counted(each))
    ]
    return [
        _answers_table("Numbers and missing answers", results, _NUMBERS),
        _table("What qacap’s rules would let through of other systems", told, TOLD_SCORES),
        _across("By type of answer and by flaw", results, by_group),
    ]


def confidence_tables(results: Results) -> list[Table]:
    """How far the confidences and the verdicts can be trusted."""
    if results.task == "questions":
        tables = [_answers_table("Confidence in answers", results, _CONFIDENCE)]
    else:
        tables = [_ece_table(results), _caption_table(results)]
    return [each for each in [*tables, _verdict_table(results)] if each.rows and each.header[1:]]


def _entries(each: Slice, where: str) -> list[_Entry]:
    named = each.scores | {DECLINING: each.declining}
    return [(", ".join(filter(None, [name, where])), each, one) for name, one in named.items()]


def _answers_table(caption: str, results: Results, metrics: Sequence[str]) -> Table:
    """Each system on all photos, then always declining, then each lead over the first system."""
    first, entries, leads = next(iter(results.systems)), [], []
    is_alone = len(results.whole) == 1
    for each in results.whole:
        where = "" if is_alone else _counted(each)
        entries += _entries(each, where)
        for gap in (gap for gap in each.differences if gap.minus == first):
            label = ", ".join(filter(None, [f"{gap.system} minus {first}", where]))
            leads.append((label, each, gap.scores))
    table = _table(caption, entries, metrics, leads)
    header = [f"System, on {results.whole[0].photos:,} questions", *table.header[1:]]
    return replace(table, header=header) if is_alone else table


def _table(
    caption: str, entries: Sequence[_Entry], metrics: Sequence[str], leads: Sequence[_Entry] = ()
) -> Table:
    """Without the rows and columns that have no figure. `leads` are shown with their signs."""
    measured = [name for name in metrics if any(name in scores for *_, scores in entries)]
    rows = [
        [label, *(_cell(scores, name, each, sign) for name in measured)]
        for sign, listed in [("", entries), ("+", leads)]
        for label, each, scores in listed
        if scores.keys() & measured
    ]
    return Table(
        caption, ["System and photos (number)", *(TITLES[name] for name in measured)], rows
    )


def _across(
    caption: str, results: Results, named: Sequence[tuple[Slice, dict[str, Scores]]]
) -> Table:
    """The main score, with a row for each of these slices and a column for each system."""
    metrics = _with_share_answered([results.headline])
    names = [name for name, scores in named[0][1].items() if scores] if named else []
    rows = [
        [
            _counted(each) + f": {TITLES[metric]}" * (len(metrics) > 1),
            *(_cell(scores[name], metric, each) for name in names),
        ]
        for each, scores in named
        for metric in metrics
    ]
    return Table(caption, ["Photos (number)", *names], rows)


def _with_share_answered(metrics: Sequence[str]) -> list[str]:
    """Declining nearly everything scores well, so an accuracy never stands alone."""
    beside = {"accuracy": "answered", f"{_TOLD}accuracy": f"{_TOLD}answered"}
    return list(dict.fromkeys(each for name in metrics for each in (name, beside.get(name, name))))


def _ece_table(results: Results) -> Table:
    """The paper's figure 3c, with the calibrated error beside the raw one."""
    columns = [
        (name, metric)
        for name, scores in results.slices[0].scores.items()
        for metric in ("raw_ece", "ece")
        if metric in scores
    ]
    titles = [f"{name}, {'calibrated' if metric == 'ece' else 'raw'}" for name, metric in columns]
    rows = [
        [_counted(each), *(_cell(each.scores[name], metric, each) for name, metric in columns)]
        for each in results.slices
    ]
    return Table("Word ECE in percent: lower is better", ["Photos (number)", *titles], rows)


def _caption_table(results: Results) -> Table:
    """How far each calibrated model's caption confidence can be trusted."""
    rows = []
    for each in results.slices:
        for name, reliability in each.reliability.items():
            if found := reliability.captions:
                figures = [
                    found.right,
                    found.confidence,
                    found.raw_auroc,
                    found.auroc,
                    found.brier_skill,
                ]
                figures += [found.risk_ratio_at_70, found.verdicts["withhold"]]
                # Photos that the calibration was fitted on are not among them.
                photos = sum(each.count for each in found.bins)
                label = f"{name}, {each.label} ({photos:,})"
                rows.append([label, *(share(each, photos) for each in figures)])
    titles = ["Right", "Mean confidence", "Raw AUROC", "AUROC", "Brier skill"]
    titles += ["Error at 70% / at 100%", "Withheld by qacap"]
    return Table("Whole captions", ["Model and photos (number)", *titles], rows)


def _verdict_table(results: Results) -> Table:
    """How often each verdict is given, and how often its captions are right."""
    rows: list[list[str | Number]] = []
    for each in results.whole:
        for name, reliability in each.reliability.items():
            if (found := reliability.captions) is None:
                continue
            photos = sum(each.count for each in found.bins)
            for verdict, right in found.right_by_verdict.items():
                given = found.verdicts[verdict]
                figures = share(given, photos), share(right, round(given.value * photos))
                rows.append([f"{name}, {each.label}: {verdict}", *figures])
    counted = "Best answers" if results.task == "questions" else "Captions"
    return Table("qacap’s verdicts", ["Model, photos and verdict", counted, "Right"], rows)


def all_tables(results: Results) -> list[Table]:
    """Every table of the results that has figures in it, the main ones first."""
    return [
        main_table(results),
        *finding_tables(results),
        *confidence_tables(results),
        *map(full_table, results.slices),
    ]


def choices_in(results: Results) -> dict[str, list[str]]:
    """The names from which a paper's table is chosen."""
    measured = (name for scores in results.slices[0].scores.values() for name in scores)
    return {
        "systems": list(results.systems),
        "scores": list(dict.fromkeys(measured)),
        "groups": list(dict.fromkeys(map(_group_name, results.slices))),
    }


def chosen_parts(
    results: Results, systems: Sequence[str], scores: Sequence[str], groups: Sequence[str]
) -> tuple[list[str], list[str], list[Slice]]:
    """Left empty, the choices are every system, the main score, and all photos under each noise."""
    offered, by_name = choices_in(results), {_group_name(each): each for each in results.slices}
    whole = [name for name, each in by_name.items() if each.group == ALL_PHOTOS]
    return (
        choose("system", systems, offered["systems"]),
        _with_share_answered(choose("score", scores or [results.headline], offered["scores"])),
        [by_name[name] for name in choose("group", groups or whole, offered["groups"])],
    )


def chosen_table(
    results: Results, systems: Sequence[str], scores: Sequence[str], groups: Sequence[str]
) -> Table:
    """One table for a paper: a row for each system and for its lead over the first of them."""
    chosen, metrics, slices = chosen_parts(results, systems, scores, groups)
    columns = list(product(slices, metrics))
    first, *others = chosen
    rows = [
        [_covering(name, results), *(_cell(s.scores[name], m, s) for s, m in columns)]
        for name in chosen
    ]
    if any(metric in each.declining for each, metric in columns):
        rows.append([DECLINING, *(_cell(s.declining, m, s) for s, m in columns)])
    rows += [
        [
            f"{name} minus {first}",
            *(figure(s.lead(name, first, m), s.photos, "+") for s, m in columns),
        ]
        for name in others
    ]
    header = [
        ", ".join([TITLES.get(metric, metric), *[_counted(each)] * (len(slices) > 1)])
        for each, metric in columns
    ]
    photos = f"{slices[0].photos:,} photos ({slices[0].label})" if len(slices) == 1 else "photos"
    caption = (
        f"Scores on {photos} of {_where(results)}. Brackets hold 95% bootstrap intervals, and "
        f"differences are paired. {results.note}"
    )
    return Table(caption.strip(), ["System", *header], rows, f"tab:{file_stem(_where(results))}")


def _group_name(each: Slice) -> str:
    """A group by its name, and all photos under a noise as noise:KIND or noise:KIND:SEVERITY."""
    if each.noise is None or each.group != ALL_PHOTOS:
        return each.group
    severity = each.noise.severity
    return f"noise:{each.noise.kind}" + ("" if severity is None else f":{severity:g}")


def _where(results: Results) -> str:
    return results.data if results.split == "all" else f"{results.data}, {results.split} split"


def write_tables(results: Results, folder: Path) -> None:
    """Write every table of the results as CSV and as LaTeX."""
    for table in all_tables(results):
        write_atomically(folder / f"{table.file_stem}.csv", table.as_csv())
        write_atomically(folder / f"{table.file_stem}.tex", table.as_latex().encode())


def summarise(results: Results) -> str:
    """The main figures on one screen. If they do not fit, the mildest noises are left out."""
    whole, noun = results.whole, "question" if results.task == "questions" else "photo"
    title = _cut(f"{whole[0].photos:,} {noun}(s) of {_where(results)}", COLUMNS)
    after = [*_uncaptionable(results), *_through_the_rules(results), "", *_footnotes(results)]

    blocks = {id(each): _block(results, each) for each in whole}
    spare = LINES - len(after) - 3
    shown = sorted(whole, key=lambda each: (bool(each.noise), -_harm(results, each)))
    while len(shown) > 2 and sum(len(blocks[id(s)]) for s in shown) > spare - (
        len(shown) < len(whole)
    ):
        shown.pop()
    kept = set(map(id, shown))
    lines = [line for each in whole if id(each) in kept for line in blocks[id(each)]]
    hidden = len(whole) - len(shown)
    more = [f"{hidden} more noise(s) cost less, and are not shown."] if hidden else []
    return "\n".join([title, *_aligned([*_header(results), *lines]), *more, *after])


def _brief_scores(results: Results) -> list[str]:
    measured = {name for scores in results.slices[0].scores.values() for name in scores}
    # The line has no room for both the loss to noise and the coverage.
    left_out = {results.headline, *["coverage_at_20"] * _has_losses(results)}
    return [name for name in _BRIEF if name in measured - left_out]


def _has_losses(results: Results) -> bool:
    return any(each.losses for each in results.slices)


def _header(results: Results) -> list[_Line]:
    titles = [("", ""), (TITLES[results.headline], "(95% interval)")]
    titles += [("Photos", "covered")] * (results.task == "captions")
    titles += [("Lost to noise", "(95% interval)")] * _has_losses(results)
    titles += [_BRIEF[name] for name in _brief_scores(results)]
    return [list(line) for line in zip(*titles, strict=True)]


def _block(results: Results, each: Slice) -> list[_Line]:
    """A heading for the noise, each system, and under it its lead over the first system."""

    def line(label: str, scores: Scores, loss: Scores | None, sign: str) -> _Line:
        cells = [label, str(figure(scores[results.headline], each.photos, sign))]
        if results.task == "captions":
            missed = scores["no_answer"].value
            cells.append(f"{-missed if sign else 100 - missed:{sign}z.1f}%")
        if _has_losses(results):
            cells.append(str(figure(loss[results.headline], each.photos)) if loss else "")
        for name in _brief_scores(results):
            unit = "" if name == "photo_match" else "%"
            lacking = "unknown" if name in _CONFIDENCE else "none"
            cells.append(f"{scores[name].value:{sign}z.1f}{unit}" if name in scores else lacking)
        return cells

    first = next(iter(results.systems))
    leads = {gap.system: gap.scores for gap in each.differences if gap.minus == first}
    lines = [[each.label]]
    for name, scores in each.scores.items():
        lines.append(line(f" {name}", scores, each.losses.get(name), ""))
        # With more systems, the differences would fill the screen.
        if name in leads and len(each.scores) <= 3:
            lines.append(line(f"  minus {first}", leads[name], None, "+"))
    if each.declining:
        lines.append(line(f" {DECLINING}", each.declining, None, ""))
    return lines


def _harm(results: Results, each: Slice) -> float:
    return -min(scores[results.headline].value for scores in each.scores.values())


def _uncaptionable(results: Results) -> Iterator[str]:
    for each in results.uncaptionable[:1]:
        noise = noise_label(each.noise)
        yield f"On {each.photos:,} photo(s) that people could not caption, with {noise}:"
        for name, scores in each.scores.items():
            declines, invents = (scores[kind].value for kind in ("declines", "invents"))
            yield f" {_cut(name, 50)} declines {declines:.0f}% and invents on {invents:.0f}%."


def _through_the_rules(results: Results) -> Iterator[str]:
    each = results.whole[0]
    others = {name: one for name, one in each.scores.items() if "told_accuracy" in one}
    if others:
        yield f"If qacap's rules checked the other systems' answers, with {each.label}:"
    for name, scores in others.items():
        accuracy, answered = scores["told_accuracy"].value, scores["told_answered"].value
        wrong = f", {scores['told_wrong'].value:.1f}% of them wrong" if answered else ""
        yield f" {_cut(name, 35)} would score {accuracy:.1f}, with {answered:.1f}% answered{wrong}."


def _footnotes(results: Results) -> Iterator[str]:
    yield from textwrap.wrap(results.note, COLUMNS)
    sentences = []
    if "invented_objects" in results.people:
        objects, names = (results.people[n].value for n in ("invented_objects", "invented_names"))
        sentences.append(peoples_inventions(objects, names))
    if results.headline == "accuracy":
        sentences.append("An answer is wrong if nobody gave it.")
    sentences.append("Add --full for every score, group and interval.")
    yield from textwrap.wrap(" ".join(sentences), COLUMNS)
    fields = f"Signature: {results.signature.replace('|', '| ')}"
    lines = textwrap.wrap(fields, COLUMNS, break_on_hyphens=False)
    yield from (line.replace("| ", "|") for line in lines)


def _aligned(lines: Sequence[_Line]) -> Iterator[str]:
    """The first column takes what the figures leave. A line of one cell is a heading."""
    full = [line for line in lines if len(line) > 1]
    names, *widths = (max(map(len, column)) for column in zip(*full, strict=True))
    names = min(names, COLUMNS - sum(widths) - len(_GAP) * len(widths))
    for label, *cells in lines:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=False)]
        yield _GAP.join([_cut(label, names).ljust(names), *padded]).rstrip() if cells else label


def _cut(text: str, width: int) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    text, half = one_line(text), (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - half]}~{text[-half:]}"


def _covering(system: str, results: Results) -> str:
    """A system's name, with the share of the photos that it answered if it missed some."""
    missed = results.slices[0].scores.get(system, {}).get("no_answer")
    return f"{system} (covers {100 - missed.value:.1f}%)" if missed and missed.value else system


def _counted(each: Slice) -> str:
    return f"{each.label} ({each.photos:,})"


def _cell(scores: Scores, name: str, each: Slice, sign: str = "") -> Number:
    """A share of a few answers or numbers gets no interval, however many photos there are."""
    count, told = float(each.photos), _TOLD * name.startswith(_TOLD)
    if name in scores and not sign:
        if name == f"{told}wrong":
            count *= scores[f"{told}answered"].value / 100
        elif name == f"{told}invented_numbers":
            count = scores[f"{told}numbers"].value
    return figure(scores.get(name), round(count), sign)


def _named_scores(each: Slice) -> dict[str, Scores]:
    return each.scores | {f"{gap.system} minus {gap.minus}": gap.scores for gap in each.differences}


def _sign(name: str, each: Slice) -> str:
    return "" if name in each.scores else "+"
