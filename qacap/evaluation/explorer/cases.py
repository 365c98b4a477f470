"""An evaluation's rows, grouped into cases. A case is one photo under one noise."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from qacap.data.caption_file import ROWS_SUFFIX
from qacap.errors import QacapError
from qacap.evaluation.results import SHIPPED_EXAMPLE, SHIPPED_RESULTS, Results, noise_label
from qacap.evaluation.rows import PhotoRow, read_rows
from qacap.files import short_hash
from qacap.photos.noise import Noise

# What ranks captions from worst to best: the first of these that was measured. Closeness comes
# first because, unlike CIDEr, it is not 0 for every long caption.
MEASURES = {"closeness": "Closeness", "cider": "CIDEr-D", "photo_match": "Photo match"}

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


@dataclass(frozen=True, slots=True)
class CaseCaption:
    """One system's row, with what sorting and filtering need of it."""

    row: PhotoRow
    quality: float | None
    words: frozenset[str]

    @property
    def is_missing(self) -> bool:
        """No answer is a failure, unless people could not caption the photo either."""
        return not (self.row.caption or self.row.uncaptionable)

    @property
    def is_wrong(self) -> bool:
        """Far from the references in meaning or, where that is not known, inventing something."""
        is_far = None if self.row.right is None else not self.row.right
        return bool(self.row.caption) and (bool(self.row.marks) if is_far is None else is_far)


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

        cases: dict[tuple[str, str, float | None], Case] = {}
        for row in rows:
            if (key := (row.image, row.noise, row.severity)) not in cases:
                noise = row.added_noise
                cases[key] = Case(len(cases), row.image, noise, noise_label(noise))
            quality = getattr(row, self.measure) if self.measure else None
            caption = CaseCaption(row, quality, content_words(row.caption))
            cases[key].captions[names[row.system, row.model]] = caption
        self.cases = list(cases.values())
        clean = {case.image: case for case in self.cases if case.noise is None}
        for case in self.cases:
            case.clean = clean.get(case.image) if case.noise else None

        self.systems = list(names.values())
        self.noises = list(dict.fromkeys(case.noise_label for case in self.cases))
        self.flaws = sorted({flaw for row in rows for flaw in row.flaws})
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
