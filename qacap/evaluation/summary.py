"""An evaluation's main figures on one screen of a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from qacap.evaluation.results import ALL_PHOTOS, Results, Scores, Slice, noise_label
from qacap.evaluation.tables import figure
from qacap.metrics.titles import TITLES
from qacap.text_table import one_line

COLUMNS, LINES = 100, 24

_BRIEF = {
    "invented_objects": ("Invents", "objects"),
    "invented_names": ("Invents", "names"),
    "photo_match": ("Photo", "match"),
}
_GAP = "  "
_Line = list[str]


def summarise(results: Results) -> str:
    """The main figures. Where they would not fit, the noises that cost least are left out."""
    whole = [each for each in results.slices if each.group == ALL_PHOTOS]
    where = results.data if results.split == "all" else f"{results.data}, {results.split} split"
    title = _cut(f"{whole[0].photos:,} photo(s) of {where}", COLUMNS)
    after = [*_uncaptionable(results), "", *_footnotes(results)]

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
    scores = next(iter(results.slices[0].scores.values()))
    return [name for name in _BRIEF if name in scores and name != results.headline]


def _has_losses(results: Results) -> bool:
    return any(each.losses for each in results.slices)


def _header(results: Results) -> list[_Line]:
    titles = [("", ""), (TITLES[results.headline], "(95% interval)"), ("Photos", "covered")]
    titles += [("Lost to noise", "(95% interval)")] * _has_losses(results)
    titles += [_BRIEF[name] for name in _brief_scores(results)]
    return [list(line) for line in zip(*titles, strict=True)]


def _block(results: Results, each: Slice) -> list[_Line]:
    """A heading for the noise, each system, and under it its lead over the first system."""

    def line(label: str, scores: Scores, loss: Scores | None, sign: str) -> _Line:
        cells = [label, figure(scores[results.headline], each.photos, sign)]
        missed = scores["no_answer"].value
        cells.append(f"{-missed if sign else 100 - missed:{sign}z.1f}%")
        if _has_losses(results):
            cells.append(figure(loss[results.headline], each.photos) if loss else "")
        for name in _brief_scores(results):
            unit = "" if name == "photo_match" else "%"
            cells.append(f"{scores[name].value:{sign}z.1f}{unit}")
        return cells

    first = next(iter(results.systems))
    leads = {gap.system: gap.scores for gap in each.differences if gap.minus == first}
    lines = [[each.label]]
    for name, scores in each.scores.items():
        lines.append(line(f" {name}", scores, each.losses.get(name), ""))
        # With more systems, the differences would fill the screen.
        if name in leads and len(each.scores) <= 3:
            lines.append(line(f"  minus {first}", leads[name], None, "+"))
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


def _footnotes(results: Results) -> Iterator[str]:
    yield from textwrap.wrap(results.note, COLUMNS)
    sentences = []
    if "invented_objects" in results.people:
        objects, names = (results.people[n].value for n in ("invented_objects", "invented_names"))
        sentences.append(
            f"By the same rules, {objects:.0f}% of the references invent an object and "
            f"{names:.0f}% a name."
        )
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
