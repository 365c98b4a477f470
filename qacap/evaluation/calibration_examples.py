"""What a calibration learns from: a model's captions, each known to be right or wrong."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle
from pathlib import Path
from typing import cast

from tqdm import tqdm

from qacap.caption import UNANSWERABLE, Caption, Word
from qacap.data.photo import CaptionedPhoto
from qacap.data.table_file import read_table
from qacap.engine import Engine, Request, Row, System, with_evidence
from qacap.errors import PhotoError
from qacap.evaluation.rightness import is_right
from qacap.evidence.gathering import PhotoEvidence, gather_evidence, printed_lines
from qacap.files import short_hash
from qacap.metrics.ter import right_words
from qacap.metrics.tokenizer import tokenize
from qacap.metrics.vqa import agreeing, is_declined, normalised
from qacap.photos.noise import Change, Noise
from qacap.photos.opening import file_hash
from qacap.photos.staged_flaws import every_damage
from qacap.safety.calibration import PIXEL_HASH_DIGITS, Calibration
from qacap.safety.confidence import with_confidence
from qacap.safety.signals import ANSWER_VERSIONS, CURRENT_VERSIONS, Signals, read_signals

VERDICTS_FILE = "verdicts.csv"
_MORE_COLUMNS = ("model", "fingerprint", "photo_hash", "context", "raw_confidence")
_CHANCE = r"|0(\.\d+)?|1(\.0+)?|\d(\.\d+)?[eE]-\d+"
_Cells = Mapping[str, str]
_ANSWERS = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
# Of six photos, two stay as they are, two get a camera's noise, one the paper's, and one a flaw.
_CAMERA, _PAPER = Noise("camera", seed=0), Noise("random", seed=0)
_CHANGES = [
    each for flaw in every_damage(0) for each in (None, _CAMERA, _PAPER, None, _CAMERA, flaw)
]
_VOTED_FOR_EACH_SPOILED = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """One caption: its signals and those of its words, and whether each is right."""

    signals: Signals
    right: bool
    words: list[tuple[Signals, bool]]
    id: str = ""  # the same whenever this caption of this file is judged this way
    file: Path | None = None
    photo: str = ""  # the same for all views of one photo
    present_chance: float = 0.0  # by the calibration that the model has now
    # Of an answer: whether people could not tell, and how much its question counts in a fit.
    unanswerable: bool | None = None
    weight: float = 1.0
    is_declined: bool = False  # by the model itself, so it is neither right nor wrong


def mixed_views(photos: Sequence[CaptionedPhoto]) -> dict[Change | None, list[CaptionedPhoto]]:
    """One view of each photo: for the same work, more photos teach more than more views.

    Photos whose flaws people voted on bring their own damage. All are taken as they are, and a few
    are spoiled as well.
    """
    views: dict[Change | None, list[CaptionedPhoto]] = defaultdict(list)
    if voted := [photo for photo in photos if photo.flaws is not None]:
        views[None] += voted
    spoiled = zip(voted[::_VOTED_FOR_EACH_SPOILED], cycle(filter(None, _CHANGES)))
    others = zip((each for each in photos if each.flaws is None), cycle(_CHANGES))
    for photo, change in chain(spoiled, others):
        views[change].append(photo)
    return views


class Examples:
    """Gathers one model's examples. `present` is the calibration that it has, if any."""

    def __init__(self, system: System, present: Calibration | None) -> None:
        self._system, self._present = system, present
        self._engine = Engine([system], cache=True, until="evidence")
        self.unreadable: set[Path] = set()

    def from_references(self, photos: Sequence[CaptionedPhoto]) -> Iterator[Example]:
        references = {photo.path: photo.captions for photo in photos}
        # A model that reads context is used both with it and without.
        reads = self._system.unchecked.reads_context
        requests = [
            Request(photo.path, change, context)
            for change, listed in mixed_views(photos).items()
            for photo in listed
            for context in ([photo.context, ""] if photo.context and reads else [""])
        ]
        for path, row in self._answered(requests):
            caption, truth = row.written, references[path]
            rights = right_words([word.text for word in caption.words], truth)
            printed = printed_lines(path)
            right = is_right(caption.text, truth, [*printed, row.request.context])
            assert row.evidence
            yield self._measured(path, row.evidence, caption, right, rights)

    def from_questions(
        self, photos: Sequence[CaptionedPhoto], usual: Sequence[CaptionedPhoto]
    ) -> Iterator[Example]:
        """Weighed so that questions with no answer count for their share of the `usual` ones."""
        own_share, usual_share = map(_share_unanswerable, (photos, usual or photos))
        if not (0 < own_share < 1 and 0 < usual_share < 1):
            own_share = usual_share = 0.5  # no weight makes up for a kind that is not there
        requests = [Request(photo.path, question=photo.question) for photo in photos]
        asked = {(photo.path, photo.question): photo for photo in photos}
        for path, row in self._answered(requests):
            photo, answer = asked[path, row.request.question], row.written
            said = set(normalised(" ".join(photo.captions)).split())
            rights = [normalised(word.text) in said for word in answer.words]
            right = agreeing(answer.text, photo.captions) > 0
            assert row.evidence
            yield replace(
                self._measured(path, row.evidence, answer, right, rights),
                is_declined=is_declined(answer.text),
                unanswerable=agreeing(UNANSWERABLE, photo.captions) > 0,
                weight=usual_share / own_share
                if photo.answer_type == UNANSWERABLE
                else (1 - usual_share) / (1 - own_share),
            )

    def from_verdicts(self, table: Path) -> Iterator[Example]:
        """The captions of this model that people judged, as they saw them."""
        verdicts = read_table(table, ("image", "caption", "right"), _MORE_COLUMNS)
        for verdict in verdicts:
            if verdict.cells["right"].lower() not in _ANSWERS:
                raise verdict.error(f"right must be 1 or 0, not {verdict.cells['right']!r}.")
            if not re.fullmatch(_CHANCE, given := verdict.cells.get("raw_confidence", "")):
                raise verdict.error(f"raw_confidence must be from 0 to 1, not {given!r}.")
        own = self._own_verdicts(table.parent, [verdict.cells for verdict in verdicts])
        log.info("%d of the %d verdicts in %s are on this model.", len(own), len(verdicts), table)
        for cells in own:
            path, text = table.parent / cells["image"], cells["caption"]
            try:
                evidence = gather_evidence(path)
            except PhotoError as error:
                self._leave_out(path, error)
                continue
            if "raw_confidence" in cells and (cells["raw_confidence"] or self._system.model.prefix):
                confidence = float(cells["raw_confidence"]) if cells["raw_confidence"] else None
            else:
                # An older study kept no such figure, so that of a fresh caption stands in.
                confidence = self._engine.rows([_request(table.parent, cells)])[
                    0
                ].written.confidence
            caption = Caption(text, confidence, tuple(map(Word, text.split())))
            right = _ANSWERS[cells["right"].lower()]
            yield self._measured(path, evidence, caption, right, (), cells.get("photo_hash", ""))

    def _own_verdicts(self, folder: Path, verdicts: Sequence[_Cells]) -> list[_Cells]:
        """By fingerprint. Without one, by name, or else by what the model writes of each photo."""
        if any(each.get("fingerprint") for each in verdicts):
            return [each for each in verdicts if each["fingerprint"] == self._system.fingerprint]
        if named := [each for each in verdicts if each.get("model") == self._system.name]:
            return named
        fresh = {
            path: row.written.text
            for path, row in self._answered([_request(folder, each) for each in verdicts])
        }
        same = [e for e in verdicts if _same(e["caption"], fresh.get(folder / e["image"], ""))]
        systems = Counter(each.get("model") for each in same)
        for system, agreed in systems.most_common(1):
            rated = [each for each in verdicts if each.get("model") == system]
            if system and agreed >= len(rated) / 2:
                return rated
        return same

    def _answered(self, requests: Sequence[Request]) -> Iterator[tuple[Path, Row]]:
        title = "Answers" if self._system.model.answers else "Captions"
        outcomes = tqdm(self._engine.run(requests), title, len(requests), delay=1)
        for request, outcome in zip(requests, outcomes, strict=True):
            path = cast(Path, request.photo)
            if isinstance(outcome, PhotoError):
                self._leave_out(path, outcome)
            else:
                yield path, outcome[0]

    def _leave_out(self, path: Path, error: PhotoError) -> None:
        if path not in self.unreadable:
            log.warning("%s: %s", path, error)
        self.unreadable.add(path)

    def _measured(
        self,
        file: Path,
        evidence: PhotoEvidence,
        written: Caption,
        right: bool,
        words_right: Sequence[bool],
        original: str = "",
    ) -> Example:
        caption, content = with_evidence(written, evidence), file_hash(file)
        versions = ANSWER_VERSIONS if caption.question else CURRENT_VERSIONS
        whole, of_words = read_signals(caption, evidence, versions)
        present = self._present and with_confidence(caption, evidence, self._present).confidence
        return Example(
            whole,
            right,
            list(zip(of_words, words_right, strict=False)),
            id=short_hash(
                ascii((content, written.text, written.context + written.question, right))
            )[:10],
            file=file,
            photo=(original or content)[:PIXEL_HASH_DIGITS],
            present_chance=present or 0.0,
        )


def _share_unanswerable(photos: Sequence[CaptionedPhoto]) -> float:
    return sum(photo.answer_type == UNANSWERABLE for photo in photos) / len(photos)


def _request(folder: Path, verdict: _Cells) -> Request:
    return Request(folder / verdict["image"], context=verdict.get("context", ""))


def _same(first: str, second: str) -> bool:
    """A study evens out case and punctuation, to keep its raters blind."""
    return tokenize(first) == tokenize(second)
