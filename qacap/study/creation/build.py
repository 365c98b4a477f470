"""The slow part of creating a study: opening photos, adding noise and running models."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from qacap.caption import Caption
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import PhotoError, QacapError, refuse
from qacap.models.loading import fingerprint_of
from qacap.photos.opening import as_jpeg, open_photo, photo_hash
from qacap.study import Progress, unwatched
from qacap.study.creation.photos import PlannedPhoto
from qacap.study.creation.request import StudyRequest
from qacap.study.design import Design, DraftView

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Build:
    """Turns planned photos into a design."""

    request: StudyRequest
    photos: Sequence[PlannedPhoto]
    progress: Progress = unwatched
    # Runs each step that needs a model. The app passes them to its one thread for models.
    run: Callable[[Callable[[], Any]], Any] = lambda step: step()

    @contextmanager
    def design(self) -> Iterator[Design]:
        """The design, whose pictures wait on disk until the block ends."""
        request = self.request
        with tempfile.TemporaryDirectory(prefix="qacap-") as spool:
            views = self._views(Path(spool))
            if request.running_models:
                views = list(self._captioned(views))
            systems = request.written_systems
            fingerprints = {name: fingerprint_of(each) for name, each in systems.items()}
            yield Design(request.name, request.protocol, request.settings, views, fingerprints)

    def _views(self, spool: Path) -> list[DraftView]:
        """Every photo is opened before any model loads, so that a bad one is refused early."""
        views: list[DraftView] = []
        problems = []
        for number, photo in enumerate(self.photos):
            self.progress("Opening photos", number, len(self.photos))
            try:
                views += self._views_of(photo, spool / str(number))
            except PhotoError as error:
                problems.append(f"{photo.named_at}{photo.file}: {error}")
        refuse(problems)
        if copies := len(self.photos) - len({view.photo_hash for view in views}):
            log.warning("Photos that are copies of others, and count as their own: %d.", copies)
        return views

    def _views_of(self, planned: PlannedPhoto, stem: Path) -> Iterator[DraftView]:
        photo = open_photo(self.request.images / planned.file)
        pixels = photo_hash(photo)
        for condition, captions in planned.captions.items():
            noise = self.request.noise(condition)
            distortion = noise.draw_for(pixels) if noise else None
            view = distortion.apply(photo) if distortion else photo
            picture = stem.with_suffix(f".{condition}")
            picture.write_bytes(as_jpeg(view))
            yield DraftView(
                file=planned.file,
                photo_hash=pixels,
                view_hash=photo_hash(view) if distortion else pixels,
                picture=picture,
                captions=captions,
                condition=condition,
                distortion=distortion,
                context=planned.context,
                references=planned.references,
                question=planned.question,
                right_answer=planned.right_answer,
            )

    def _captioned(self, views: Sequence[DraftView]) -> Iterator[DraftView]:
        from qacap.engine import Engine, Request, Row
        from qacap.evaluation.findings import photo_match_of, scored_answer

        request, rates_answers = self.request, self.request.protocol.rates_answers

        def requests(view: DraftView) -> list[Request]:
            photo, noise = request.images / view.file, request.noise(view.condition)
            if rates_answers:
                return [Request(photo, noise, question=view.question)]
            contexts = [view.context, *[""] * request.without_context]
            return [Request(photo, noise, context) for context in contexts]

        def rated(row: Row) -> tuple[Caption, float | None]:
            if rates_answers:
                return scored_answer(row), None
            return row.caption, self.run(partial(photo_match_of, row))

        asked = list(map(requests, views))
        outcomes = Engine(request.running_models, cache=request.cache).run(chain(*asked))
        for done, (view, own) in enumerate(zip(views, asked, strict=True)):
            self.progress(f"Writing {request.protocol.noun}s", done, len(views))
            answered: list[tuple[Caption, float | None]] = []
            for _ in own:
                if isinstance(rows := self.run(partial(next, outcomes)), PhotoError):
                    raise QacapError(f"{view.file}: {rows}")
                answered += map(rated, rows)
            written = dict(zip(request.written_systems, answered, strict=True))
            yield replace(
                view,
                captions={**{name: each for name, (each, _) in written.items()}, **view.captions},
                photo_matches={name: match for name, (_, match) in written.items()},
            )


@dataclass(frozen=True)
class BuildStatus:
    """What the operator is told of one attempt to create or extend a study."""

    name: str
    extends: bool
    state: Literal["running", "ready", "failed"] = "running"
    message: str = ""
    warnings: Sequence[str] = ()

    @property
    def headline(self) -> str:
        if self.state == "running":
            return f"{'Extending' if self.extends else 'Creating'} {self.name}."
        if self.state == "failed":
            return f"{self.name} was not {'extended' if self.extends else 'created'}."
        return f"{self.name} is ready{', with warnings' if self.warnings else ''}."


def save_status(database: SqliteFile, status: BuildStatus) -> None:
    """Replace the status that was stored."""
    with database.writing() as db:
        db.execute(
            "replace into study_builds values (1, ?, ?, ?, ?, ?)",
            [
                status.name,
                status.extends,
                status.state,
                status.message,
                json.dumps(status.warnings),
            ],
        )


def status_before_restart(database: SqliteFile) -> BuildStatus | None:
    """The status that an earlier server stored. If that was still at work, it was cut short."""
    with database.reading() as db:
        query = "select name, extends, state, message, warnings from study_builds"
        if (row := db.execute(query).fetchone()) is None:
            return None
    name, extends, state, message, warnings = row
    if state == "running":
        cause = "The server stopped while it was at work. Send the files again."
        return BuildStatus(name, bool(extends), "failed", cause)
    return BuildStatus(name, bool(extends), state, message, json.loads(warnings))
