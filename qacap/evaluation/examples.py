"""What a calibration learns from: a model's captions, each known to be right or wrong."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from tqdm import tqdm

from qacap.caption import Caption
from qacap.data.photo import CaptionedPhoto
from qacap.data.table import read_table
from qacap.evaluation.captioning import SetCaptioner
from qacap.evaluation.rightness import is_right
from qacap.evidence.gathering import DataSetEvidence, PhotoEvidence
from qacap.metrics.ter import right_words
from qacap.metrics.tokenizer import tokenize
from qacap.models.loading import Model
from qacap.photos.noise import Change, Noise
from qacap.photos.staged_flaws import every_damage
from qacap.safety.signals import Signals, read_signals

VERDICTS_FILE = "verdicts.csv"
_ANSWERS = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
# Of six photos, two stay as they are, two get a camera's noise, one the paper's, and one a flaw.
_CAMERA, _PAPER = Noise("camera", seed=0), Noise("random", seed=0)
_CHANGES = [
    each for flaw in every_damage(0) for each in (None, _CAMERA, _PAPER, None, _CAMERA, flaw)
]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    signals: Signals
    right: bool
    words: list[tuple[Signals, bool]]


def mixed_views(photos: Sequence[CaptionedPhoto]) -> dict[Change | None, list[CaptionedPhoto]]:
    """One view of each photo: for the same work, more photos teach more than more views."""
    views: dict[Change | None, list[CaptionedPhoto]] = defaultdict(list)
    for photo, change in zip(photos, cycle(_CHANGES)):
        views[change].append(photo)
    return views


class Examples:
    def __init__(self, model: Model, log_folder: Path) -> None:
        self._model, self._evidence = str(model), DataSetEvidence()
        self._writer = SetCaptioner([model], log_folder)
        self.unreadable: set[Path] = set()

    def from_references(self, photos: Sequence[CaptionedPhoto]) -> Iterator[Example]:
        reads = self._writer.captioners[self._model].reads_context
        for change, listed in mixed_views(photos).items():
            references = {photo.path: photo.captions for photo in listed}
            # A model that reads context is used both with it and without.
            in_context = [(each.path, each.context) for each in listed if each.context and reads]
            jobs = [*in_context, *((path, "") for path in references)]
            for path, caption, evidence in self._captioned(jobs, change):
                whole, of_words = read_signals(caption, evidence)
                rights = right_words([word.text for word in caption.words], references[path])
                words = list(zip(of_words, rights, strict=True))
                yield Example(whole, is_right(caption.text, references[path]), words)

    def from_verdicts(self, table: Path) -> Iterator[Example]:
        """A verdict counts if this model writes the caption that was judged."""
        verdicts: dict[Path, list[tuple[str, bool]]] = defaultdict(list)
        for row in read_table(table, ("image", "caption", "right")):
            answer = _ANSWERS.get(row.cells["right"].lower())
            if answer is None:
                raise row.error(f"right must be 1 or 0, not {row.cells['right']!r}.")
            verdicts[table.parent / row.cells["image"]].append((row.cells["caption"], answer))
        used = 0
        for path, caption, evidence in self._captioned([(path, "") for path in verdicts], None):
            answers = {right for text, right in verdicts[path] if _same(text, caption.text)}
            used += len(answers)
            yield from (Example(read_signals(caption, evidence)[0], right, []) for right in answers)
        log.info("%d of the verdicts in %s are on captions that this model writes.", used, table)

    def _captioned(
        self, jobs: Sequence[tuple[Path, str]], change: Change | None
    ) -> Iterator[tuple[Path, Caption, PhotoEvidence]]:
        self.unreadable |= self._writer.find_unreadable([path for path, _ in jobs], [change])
        readable = [job for job in jobs if job[0] not in self.unreadable]
        paths, contexts = [path for path, _ in readable], [context for _, context in readable]
        captions = self._writer.caption(paths, change, contexts)[self._model]
        for path, caption in zip(tqdm(paths, "Checks", delay=1), captions, strict=True):
            yield path, caption, self._evidence.get(path, change)


def _same(first: str, second: str) -> bool:
    """A study evens out case and punctuation, to keep its raters blind."""
    return tokenize(first) == tokenize(second)
