"""Requests in, rows out. Every command and page gets its captions here.

`Engine.rows_of` is the way of a photo: gather its evidence, take each system's caption from the
cache or the model, calibrate it, and decide what its user is told.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Literal

from PIL import Image

from qacap.caption import Caption, Captioner, Request, checked_question
from qacap.errors import PhotoError
from qacap.evidence.gathering import (
    PhotoEvidence,
    gather_evidence_of_each,
    has_evidence,
    load_evidence_models,
    read_view,
)
from qacap.evidence.print_hint import print_hint
from qacap.models.cache import View
from qacap.models.loading import for_questions
from qacap.models.naming import Model, parse_model
from qacap.models.runtime.lanes import side_by_side
from qacap.models.writing import LazyModel, Task, Writer, vision_passes, write_with_each
from qacap.photos.opening import PhotoSource, file_hash, open_photo, photo_hash
from qacap.safety.alt_text import is_copy, with_stand_in
from qacap.safety.answers import with_answer_verdict
from qacap.safety.calibration import find_calibration
from qacap.safety.confidence import has_confidence, load_signals, with_confidence
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.verdict import with_verdict

__all__ = ["Checker", "Engine", "Request", "Row", "System", "with_evidence"]

# While photos are read, more is slower: the first row waits longer, and reading gains nothing.
_BATCH_WITH_READING, _BATCH_WITHOUT = 4, 64
# A batch is held in memory, so it ends early once its photos have this many pixels for each place.
_PIXELS_A_PLACE = 3_000_000


@dataclass(frozen=True)
class Row:
    """One system's answer to one request."""

    request: Request
    system: "System"
    caption: Caption  # as its user gets it, with its confidence, verdict and message
    written: Caption  # as the model wrote it
    evidence: PhotoEvidence | None
    view: View  # under which a consumer can cache findings of its own


class Checker:
    """Turns what one model wrote into what its user is told."""

    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.calibration = calibration = find_calibration(model)
        held_out = calibration.held_out if calibration else []
        self.thresholds = policy.thresholds(held_out, parse_model(model).answers)

    def __call__(
        self, written: Caption, evidence: PhotoEvidence, view: View | None = None
    ) -> Caption:
        caption = with_evidence(written, evidence)
        if self.calibration:
            caption = with_confidence(caption, evidence, self.calibration, view)
        return (with_answer_verdict if caption.question else with_verdict)(caption, self.thresholds)

    def load(self) -> None:
        if self.calibration:
            load_signals(self.calibration)

    def needs_model(self, written: Caption, evidence: PhotoEvidence, view: View) -> bool:
        if self.calibration is None:
            return False
        return not has_confidence(with_evidence(written, evidence), self.calibration, view)


class System(Captioner):
    """A model as users get it, with its calibration and a policy. It loads when it must."""

    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.model, self._policy = parse_model(model), policy
        self.source = LazyModel(self.model)
        self.name, self.fingerprint = self.model.name, self.source.fingerprint
        # The last photo that Python gave, by its hash, with all that was found out about it.
        self._last_view: dict[str, View] = {}

    @cached_property
    def for_questions(self) -> "System":
        """Its side that takes questions, which has a calibration of its own."""
        return self if self.model.answers else System(for_questions(self.model), self._policy)

    @cached_property
    def check(self) -> Checker:
        return Checker(self.model, self._policy)

    @property
    def unchecked(self) -> Captioner:
        """The model itself, which gives its own probabilities and no verdict."""
        return self.source.captioner

    def load(self) -> "System":
        """Load all that a photo needs, so that a server does so before anyone waits."""
        self.check.load()
        self.reads_context = self.unchecked.reads_context
        load_evidence_models()
        return self

    def caption(self, image: PhotoSource, context: str = "") -> Caption:
        return self._told(self, Request(_opened_or_file(image), context=context))

    def ask(self, image: PhotoSource, question: str) -> Caption:
        request = Request(_opened_or_file(image), question=checked_question(question))
        return self._told(self.for_questions, request)

    def answer(self, photo: Image.Image, question: str) -> Caption:
        return self.ask(photo, question)

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        return self._told(self, Request(photo, context=context))

    def _told(self, system: "System", request: Request) -> Caption:
        photo = request.photo
        key = file_hash(photo) if isinstance(photo, Path) else photo_hash(photo)
        view = self._last_view.get(key) or View(photo)
        view.open()  # an unreadable photo is named before any model loads
        self._last_view = {key: view}
        return Engine([system]).rows_of([(request, view)])[0][0].caption


class Engine:
    """Some systems, which answer requests a few at a time, in memory that does not grow.

    With `cache`, all that is found out about a photo's file is kept on disk, and its captions go
    to `log_folder` too. A cached caption has no attention. Nothing of an opened photo is kept.
    Questions need systems that are `for_questions`, and those take nothing else.
    `until` names the last step to take, and without `read` a photo's print is not read.
    """

    def __init__(
        self,
        models: Iterable[Model],
        policy: Policy = DEFAULT_POLICY,
        *,
        cache: bool = False,
        log_folder: Path | None = None,
        until: Literal["caption", "evidence", "verdict"] = "verdict",
        read: bool = True,
    ) -> None:
        self.systems = [m if isinstance(m, System) else System(m, policy) for m in models]
        self.writers = [Writer(system.source, log_folder) for system in self.systems]
        self._checkers = [system.check for system in self.systems if until == "verdict"]
        self._cache, self._examines, self._read = cache, until != "caption", read

    def rows(self, requests: Iterable[Request]) -> list[Row]:
        """Every row, by request and then by system. A photo that cannot be read is an error."""
        rows = []
        for outcome in self.run(requests):
            if isinstance(outcome, PhotoError):
                raise outcome
            rows += outcome
        return rows

    def run(self, requests: Iterable[Request]) -> Iterator[list[Row] | PhotoError]:
        """For each request in order, each system's row, or why its photo cannot be read."""
        by_view = (list(alike) for _, alike in groupby(requests, _view_key))
        while batch := self._next_batch(by_view):
            tasks = [(request, view) for request, view in batch if isinstance(view, View)]
            rows = iter(self.rows_of(tasks) if tasks else ())
            for _, view in batch:
                yield next(rows) if isinstance(view, View) else view
            for _, view in tasks:
                view.close()

    def row_by_row(self, view: View, asked: Iterable[tuple[System, str]]) -> Iterator[Row]:
        """For someone who is waiting: each system's caption in its context, one after another.

        A row comes as soon as it is written, with no evidence, and again once it is checked.
        """
        evidence = None
        for system, context in asked:
            row = self._written(system, Request(view.photo, view.noise, context), view)
            yield row
            if evidence is None:
                meanwhile = vision_passes(self.writers, [(row.request, view)])
                (evidence,) = gather_evidence_of_each([view], self._read, meanwhile)
            yield from self._told([replace(row, evidence=evidence)])

    def rows_of(self, tasks: Sequence[Task]) -> list[list[Row]]:
        """For each request and its view, each system's row. A view that is kept saves work."""
        views = list(dict.fromkeys(view for _, view in tasks if self._examines))
        loading, passes = partial(self._load_for, tasks), vision_passes(self.writers, tasks)
        found = gather_evidence_of_each(views, self._read, [loading, *passes])
        evidence = dict(zip(views, found, strict=True))
        hinted = [(self._with_print(request, view), view) for request, view in tasks]
        written = write_with_each(self.writers, hinted)
        rows = [
            Row(request, system, answer, answer, evidence.get(view), view)
            for (request, view), captions in zip(tasks, written, strict=True)
            for system, caption in zip(self.systems, captions, strict=True)
            for answer in [replace(caption, question=request.question)]
        ]
        if self._checkers:
            rows = self._told(rows)
        return [rows[at : at + len(self.systems)] for at in range(0, len(rows), len(self.systems))]

    def _load_for(self, tasks: Sequence[Task]) -> None:
        """Loading keeps only one core busy, so it is done while the first photos are read."""
        for system, writer in zip(self.systems, self.writers, strict=True):
            if writer.is_trained and not all(map(writer.cached, tasks)):
                _ = system.unchecked
                if self._checkers:
                    system.check.load()

    def _with_print(self, request: Request, view: View) -> Request:
        """qacap's own models were trained to answer with the photo's print before them."""
        if not (request.question and any(writer.is_trained for writer in self.writers)):
            return request
        return replace(request, context=print_hint(read_view(view), request.question))

    def _written(self, system: System, request: Request, view: View) -> Row:
        writer = self.writers[self.systems.index(system)]
        ((caption,),) = write_with_each([writer], [(request, view)])
        return Row(request, system, caption, caption, None, view)

    def _told(self, rows: Sequence[Row]) -> list[Row]:
        """Check each row. A caption that only repeats its page gets a stand-in, written without."""
        told = _checked(rows)
        for at, row in enumerate(told):
            if is_copy(row.written, row.request.context):
                alone = self._written(row.system, replace(row.request, context=""), row.view)
                (alone,) = _checked([replace(alone, evidence=row.evidence)])
                told[at] = replace(row, caption=with_stand_in(row.caption, alone.caption))
        return told

    def _next_batch(
        self, by_view: Iterator[list[Request]]
    ) -> list[tuple[Request, View | PhotoError]]:
        """The next few requests, each with its view or with why its photo cannot be read."""
        size = _BATCH_WITH_READING if self._examines and self._read else _BATCH_WITHOUT
        batch: list[tuple[Request, View | PhotoError]] = []
        pixels = 0
        for count, requests in enumerate(by_view, 1):
            try:
                view = View(requests[0].photo, requests[0].noise, self._cache)
                if self._must_open(view, requests):
                    pixels += view.open().width * view.open().height
                batch += [(request, view) for request in requests]
            except PhotoError as error:
                batch += [(request, error) for request in requests]
            if count == size or pixels >= size * _PIXELS_A_PLACE:
                break
        return batch

    def _must_open(self, view: View, requests: Sequence[Request]) -> bool:
        """A photo is opened before any model loads, unless the cache shows that it can be."""
        if self._examines and not has_evidence(view, self._read):
            return True
        if not self._examines and all(writer.is_file for writer in self.writers):
            return True
        hinted = [self._with_print(request, view) for request in requests]
        return any(w.needs_pixels((request, view)) for w in self.writers for request in hinted)


def with_evidence(written: Caption, evidence: PhotoEvidence) -> Caption:
    """Attach to a caption what its verdict needs to know of the photo."""
    return replace(
        written,
        flaws=evidence.flaws,
        reading=evidence.reading,
        looks_like=evidence.looks_like,
        resembles=evidence.resembles,
        plain_colour=evidence.plain_colour,
    )


def _checked(rows: Sequence[Row]) -> list[Row]:
    jobs = [
        (row.system.check, (row.written, row.evidence, row.view)) for row in rows if row.evidence
    ]
    slow = [check for check, given in jobs if check.needs_model(*given)]
    for check in set(slow):
        check.load()
    told = side_by_side((partial(check, *given) for check, given in jobs), is_slow=bool(slow))
    return [replace(row, caption=caption) for row, caption in zip(rows, told, strict=True)]


def _opened_or_file(image: PhotoSource) -> Path | Image.Image:
    return open_photo(image) if isinstance(image, Image.Image) else Path(image)


def _view_key(request: Request) -> object:
    # Pillow would compare two opened photos pixel by pixel.
    return request.photo if isinstance(request.photo, Path) else id(request.photo), request.noise
