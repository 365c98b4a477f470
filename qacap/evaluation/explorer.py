"""Sorting and filtering an evaluation's cases by how their captions or answers fail.

A case is one photo, perhaps with a question, under one noise, with each system's row.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Self

from qacap.data.caption_file import ROWS_SUFFIX
from qacap.errors import QacapError
from qacap.evaluation.results import SHIPPED_EXAMPLE, SHIPPED_RESULTS, Results, noise_label
from qacap.evaluation.rows import NO_NOISE, PhotoRow, read_rows
from qacap.files import short_hash
from qacap.metrics.vqa import is_declined
from qacap.photos.noise import Noise

# What ranks captions from worst to best: the first of these that was measured. Closeness comes
# first because, unlike CIDEr, it is not 0 for every long caption.
MEASURES = {
    "closeness": "closeness",
    "cider": "CIDEr-D",
    "accuracy": "accuracy",
    "photo_match": "photo match",
}

_WORD = re.compile(r"[^\W_]+")
_GRAMMAR = "a an the of in on at to with and is are it its that this there by for has"
# Each ending gives way to one that a word shares with its plural.
_ENDINGS = [
    (re.compile(ending), shared)
    for ending, shared in [
        (r"(?<=..)(?<!s)s$", ""),
        (r"(ss|us|x|z|ch|sh|o)e$", r"\1"),
        (r"us$", "u"),
        (r"ie$", "y"),
        (r"(kni|lea|loa|scar|shel|hal|cal)[fv]e$", r"\1f"),
        (r"men$", "man"),
        (r"^children$", "child"),
    ]
]
ORDERS = {
    "worst": "Worst {noun}",
    "name": "File name",
    "confident": "Confidently wrong",
    "answered": "Answered what people could not",
    "declined": "Declined what people could answer",
    "inventions": "Most invented words",
    "disagreement": "Disagreement between two systems",
    "loss": "Loss under noise",
}
FINDINGS: dict[str, tuple[str, Callable[[PhotoRow], object]]] = {
    "object": ("An invented object", lambda row: row.invented_objects),
    "name": ("An invented name or number", lambda row: row.invented_names),
    "empty": ("No answer", lambda row: not row.caption),
    "uncaptionable": ("People could not caption it", lambda row: row.uncaptionable),
}
NO_FLAW = "no flaw"
_FIRST, _LAST = math.inf, -math.inf


@dataclass(frozen=True, slots=True)
class CaseCaption:
    """One system's row, with what sorting and filtering need of it."""

    row: PhotoRow
    quality: float | None
    words: frozenset[str]
    searched: frozenset[str]  # with those of the question

    @property
    def says_something(self) -> bool:
        return not is_declined(self.row.caption) if self.row.question else bool(self.row.caption)

    @property
    def is_missing(self) -> bool:
        """No answer is a failure, unless people could not caption the photo either."""
        return not (self.row.caption or self.row.uncaptionable)

    @property
    def is_wrong(self) -> bool:
        """At odds with the references or, where that is not known, inventing something."""
        is_far = None if self.row.right is None else not self.row.right
        return self.says_something and (bool(self.row.marks) if is_far is None else is_far)


@dataclass(slots=True)
class Case:
    """One photo under one noise, with each system's caption."""

    number: int
    image: str
    noise: Noise | None
    noise_label: str
    captions: dict[str, CaseCaption] = field(default_factory=dict)
    clean: "Case | None" = None  # the same photo without noise, if this one has some

    @property
    def first_row(self) -> PhotoRow:
        """Every row of a case says the same of the photo."""
        return next(iter(self.captions.values())).row

    @property
    def peoples_answers(self) -> list[tuple[str, int]]:
        """Each answer with how many gave it, the commonest first."""
        return Counter(self.first_row.references).most_common()


class CaseIndex:
    """All the cases of one evaluation, and the values by which they can be filtered."""

    def __init__(self, rows: Sequence[PhotoRow]) -> None:
        measured = (m for m in MEASURES if any(getattr(row, m) is not None for row in rows))
        self.measure = next(measured, None)
        runs = list(dict.fromkeys((row.system, row.model) for row in rows))
        seeded = {
            system for system, model in runs if any(s == system and m != model for s, m in runs)
        }
        names = {(s, model): f"{s}: {model}" if s in seeded else s for s, model in runs}

        cases: dict[tuple[str, str, str, float | None], Case] = {}
        for row in rows:
            if (key := (row.image, row.question, row.noise, row.severity)) not in cases:
                noise = row.added_noise
                cases[key] = Case(len(cases), row.image, noise, noise_label(noise))
            quality = getattr(row, self.measure) if self.measure else None
            words = content_words(row.caption)
            searched = words | content_words(row.question) if row.question else words
            caption = CaseCaption(row, quality, words, searched)
            cases[key].captions[names[row.system, row.model]] = caption
        self.cases = list(cases.values())
        for (image, question, *_), case in cases.items():
            case.clean = cases.get((image, question, NO_NOISE, None)) if case.noise else None

        self.systems = list(names.values())
        self.noises = list(dict.fromkeys(case.noise_label for case in self.cases))
        self.flaws = sorted({flaw for row in rows for flaw in row.flaws})
        self.has_questions = any(row.question for row in rows)
        self.noun = "answer" if self.has_questions else "caption"
        self.findings = ["name", "empty"] if self.has_questions else list(FINDINGS)
        self.has_verdicts = any(row.verdict for row in rows)
        self.has_losses = bool(self.measure) and any(case.clean for case in self.cases)


@dataclass(frozen=True)
class ExploredResults:
    """A result file that has its rows beside it."""

    file: Path
    results: Results

    @property
    def key(self) -> str:
        """What an address calls this evaluation."""
        return short_hash(self.file.stem)[:8]

    @property
    def photo_folder(self) -> Path:
        return self.file.parent / (self.results.photo_folder or "")

    def read_cases(self) -> CaseIndex:
        """This takes about a second for every 30,000 rows."""
        if not (rows := read_rows(self.file.with_suffix(ROWS_SUFFIX))):
            raise QacapError(f"The rows of {self.file.name} are empty. Run the evaluation again.")
        return CaseIndex(rows)


def find_explorable(folder: Path) -> list[ExploredResults]:
    """The result files in a folder that have rows, the newest first."""
    folder = SHIPPED_EXAMPLE if folder == SHIPPED_RESULTS else folder
    files = [
        file
        for file in sorted(folder.glob("*.json"), key=lambda each: -each.stat().st_mtime)
        if not file.name.startswith(".") and file.with_suffix(ROWS_SUFFIX).is_file()
    ]
    return [ExploredResults(file, Results.read(file)) for file in files]


def content_words(text: str) -> frozenset[str]:
    """The words that carry meaning, in lower case, and the same for one thing or many."""
    return frozenset(map(_stem, _WORD.findall(text.casefold()))) - _GRAMMAR_STEMS


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    for ending, shared in _ENDINGS:
        word = ending.sub(shared, word)
    return word


_GRAMMAR_STEMS = frozenset(map(_stem, _GRAMMAR.split()))


@dataclass(frozen=True)
class CaseQuery:
    """An order and some filters. A filter that is empty lets every case through."""

    sort: str = "worst"
    system: str = ""
    other: str = ""  # the second system of a disagreement
    noise: str = ""
    flaw: str = ""
    verdict: str = ""
    finding: str = ""
    word: str = ""

    @classmethod
    def parse(cls, given: Mapping[str, str], index: CaseIndex) -> Self:
        """Read a form. A value that this evaluation does not have is left at its default."""
        allowed = {
            "sort": orders_for(index),
            "system": index.systems,
            "other": index.systems,
            "noise": index.noises,
            "flaw": [NO_FLAW, *index.flaws] if index.flaws else [],
            "verdict": ("show", "hedge", "withhold") if index.has_verdicts else (),
            "finding": index.findings,
        }
        chosen = {name: given[name] for name in allowed if given.get(name) in allowed[name]}
        return cls(**{"sort": orders_for(index)[0]} | chosen, word=given.get("word", "").strip())

    def as_form(self) -> dict[str, str]:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}

    def compared(self, index: CaseIndex) -> tuple[str, str]:
        """The two systems of a disagreement. One that was not chosen is the first that is free."""
        first = self.system or next(name for name in index.systems if name != self.other)
        others = (name for name in [self.other, *index.systems] if name and name != first)
        return first, next(others)

    def systems_to_rate(self, index: CaseIndex, in_pairs: bool) -> list[str]:
        """The systems that a study of this selection is about. A pair needs a second one."""
        if self.system and not in_pairs:
            return [self.system]
        names_both = self.sort == "disagreement" or (self.system and self.other)
        return list(self.compared(index)) if names_both else index.systems


@dataclass(frozen=True, slots=True)
class RankedCase:
    """A case, with the figure that gave it its place and the system that the figure is about."""

    figure: float | None
    system: str
    case: Case


def orders_for(index: CaseIndex) -> list[str]:
    """The orders that this evaluation has the figures for. The first lists every case."""
    possible = {
        "worst": bool(index.measure),
        **dict.fromkeys(("answered", "declined"), index.measure == "accuracy"),
        "disagreement": len(index.systems) > 1,
        "loss": index.has_losses,
    }
    return [order for order in ORDERS if possible.get(order, True)]


def select(index: CaseIndex, query: CaseQuery) -> list[RankedCase]:
    """The cases in which some chosen system's caption passes every filter, most telling first."""
    passes, figure_of = _filter(query), _figure(index, query)
    systems = [query.system] if query.system else index.systems
    if query.sort == "disagreement" and not query.system:
        systems = list(query.compared(index))
    found = []
    for case in index.cases:
        if query.noise and case.noise_label != query.noise:
            continue
        best: tuple[float, str, Case] | None = None
        for system in systems:
            if (caption := case.captions.get(system)) and passes(caption):
                figure = figure_of(case, system, caption)
                if figure is not None and (best is None or figure > best[0]):
                    best = figure, system, case
        if best:
            found.append(best)
    if query.sort == "name":
        found.sort(key=lambda each: each[2].image.casefold())
    found.sort(key=itemgetter(0), reverse=True)
    return [RankedCase(f if math.isfinite(f) else None, system, case) for f, system, case in found]


def _filter(query: CaseQuery) -> Callable[[CaseCaption], object]:
    tests: list[Callable[[CaseCaption], object]] = []
    if query.flaw == NO_FLAW:
        tests.append(lambda caption: not caption.row.flaws)
    elif query.flaw:
        tests.append(lambda caption: query.flaw in caption.row.flaws)
    if query.verdict:
        tests.append(lambda caption: caption.row.verdict == query.verdict)
    if query.finding:
        has_finding = FINDINGS[query.finding][1]
        tests.append(lambda caption: has_finding(caption.row))
    if words := content_words(query.word):
        tests.append(lambda caption: words <= caption.searched)
    elif query.word:
        text = query.word.casefold()
        tests.append(
            lambda caption: text in f"{caption.row.caption}\n{caption.row.question}".casefold()
        )
    return _all_of(tests)


def _all_of(tests: Sequence[Callable[[CaseCaption], object]]) -> Callable[[CaseCaption], object]:
    if not tests:
        return bool
    first, rest = tests[0], _all_of(tests[1:])
    return lambda caption: first(caption) and rest(caption)


def _figure(index: CaseIndex, query: CaseQuery) -> Callable[[Case, str, CaseCaption], float | None]:
    """How telling a caption is in the query's order. None leaves it out."""
    pair = query.compared(index) if query.sort == "disagreement" else ()

    def worst(case: Case, system: str, caption: CaseCaption) -> float:
        if caption.is_missing:
            return _FIRST
        return _LAST if caption.quality is None else -caption.quality

    def confidence(caption: CaseCaption) -> float:
        return _LAST if caption.row.confidence is None else caption.row.confidence

    def confident(case: Case, system: str, caption: CaseCaption) -> float | None:
        return confidence(caption) if caption.is_wrong else None

    def answered(case: Case, system: str, caption: CaseCaption) -> float | None:
        is_bold = caption.says_something and caption.row.is_unanswerable
        return confidence(caption) if is_bold else None

    def declined(case: Case, system: str, caption: CaseCaption) -> float | None:
        """The share of people who gave an answer."""
        people = caption.row.references
        if caption.says_something or caption.row.is_unanswerable or not people:
            return None
        return 1 - sum(map(is_declined, people)) / len(people)

    def inventions(case: Case, system: str, caption: CaseCaption) -> float | None:
        return len(caption.row.marks) or None

    def disagreement(case: Case, system: str, caption: CaseCaption) -> float | None:
        first, second = map(case.captions.get, pair)
        if not (first and second):
            return None
        shared = len(first.words & second.words)
        either = len(first.words) + len(second.words) - shared
        return 1 - shared / either if either else 0

    def loss(case: Case, system: str, caption: CaseCaption) -> float | None:
        clean = case.clean.captions.get(system) if case.clean else None
        if clean is None or clean.quality is None:
            return None
        if caption.quality is None:
            return _FIRST if caption.is_missing else None
        return clean.quality - caption.quality

    return {
        "worst": worst,
        "name": lambda *_: _LAST,
        "confident": confident,
        "answered": answered,
        "declined": declined,
        "inventions": inventions,
        "disagreement": disagreement,
        "loss": loss,
    }[query.sort]
