"""Each model's caption of a photo: from a file of captions, from the cache, or else afresh."""

import logging
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property, partial
from importlib.resources import files
from itertools import combinations, product, starmap
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, cast

from qacap.caption import Caption, Captioner, Request
from qacap.context import with_print
from qacap.errors import QacapError
from qacap.models.cache import CachedCaption, CaptionLog, View, code_hash, noted, runtime_name
from qacap.models.checkpoint import find_checkpoint, read_config
from qacap.models.external.api import REQUESTS_AT_ONCE
from qacap.models.external.chat_reply import may_change
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner
from qacap.models.external.python import PythonCaptioner
from qacap.models.external.short_answer import PROMPT
from qacap.models.loading import check_task, fingerprint_of, load_captioner
from qacap.models.naming import API, FILE, PYTHON, NamedModel
from qacap.photos.noise import Change
from qacap.photos.opening import open_photo
from qacap.threads import once

if TYPE_CHECKING:
    from qacap.models.trained import TrainedCaptioner

# A request, and the view of its photo that it asks about.
Task = tuple[Request, View]
# For each try, the text and confidence of a caption of each stock photo.
Samples = list[list[tuple[str, float | None]]]

# How many cached captions are written again, to see that the weights behind a name are the same.
SPOT_CHECKS = 3
_TRIES = 3
# Calibrations hold captions of these, so the list must not change.
_STOCK_PHOTOS = ("chelsea.png", "coffee.png", "rocket.jpg")
_ROUNDING = 0.01

log = logging.getLogger(__name__)


class LazyModel:
    """A model that is loaded only when something needs more than its name and fingerprint."""

    def __init__(self, model: NamedModel) -> None:
        self.model, self._load = model, once(lambda: load_captioner(model))

    @cached_property
    def captioner(self) -> Captioner:
        return self._load()

    @property
    def is_loaded(self) -> bool:
        return "captioner" in vars(self)

    @cached_property
    def fingerprint(self) -> str:
        return self.captioner.fingerprint if self.model.prefix else fingerprint_of(self.model)


class Writer:
    """One model's captions during one run. Those of cached views go to `log_folder` too."""

    def __init__(self, source: LazyModel, log_folder: Path | None = None) -> None:
        check_task(source.model)
        self._source, self._model, self._log_folder = source, source.model, log_folder
        self._logs: dict[Change | None, CaptionLog] = {}
        self._first_series = self._series = uuid.uuid4().hex[:8]
        self._checks_left = defaultdict(lambda: SPOT_CHECKS, {self._series: 0})
        self._outdated: set[str] = set()
        self.counts: Counter[str] = Counter()  # of "cached" and "written" captions

    @property
    def is_trained(self) -> bool:
        return self._model.prefix is None

    @property
    def is_loaded(self) -> bool:
        """Whether it is a trained model that is in memory already."""
        return self.is_trained and self._source.is_loaded

    @property
    def is_file(self) -> bool:
        return self._model.prefix == FILE

    @property
    def trained(self) -> "TrainedCaptioner":
        return cast("TrainedCaptioner", self._source.captioner)

    def needs_pixels(self, task: Task) -> bool:
        """Whether the photo must be opened for this caption."""
        if self.is_file or self.cached(task):
            return False
        return not (self.is_trained and self.trained.features.holds(task[1]))

    def recall(self, tasks: Sequence[Task]) -> list[Caption | None]:
        """The captions that need not be written."""
        # Answers and captions have a cache and a calibration each, and must not mix.
        if any(bool(request.question) != self._model.answers for request, _ in tasks):
            raise ValueError("Give questions, and nothing else, to a system's for_questions.")
        if self.is_file and all(isinstance(request.photo, Path) for request, _ in tasks):
            file = cast(FileCaptioner, self._source.captioner)
            return [file.look_up(request) or NOT_IN_FILE for request, _ in tasks]
        # qacap cannot see the weights behind a function or an endpoint.
        if self._model.prefix in (PYTHON, API):
            self._spot_check(tasks)
        found = list(map(self.cached, tasks))
        self.counts["cached"] += sum(map(bool, found))
        return [each.caption if each else None for each in found]

    def write(self, tasks: Sequence[Task]) -> list[Caption]:
        """Caption afresh. Each caption is kept as it comes, since it may have cost money."""
        distinct = {self._key(task): task for task in tasks}
        written = self._at_its_pace(lambda t: self.keep(t, self._describe(t)), distinct.values())
        by_key = dict(zip(distinct, written, strict=True))
        return [by_key[self._key(task)] for task in tasks]

    def keep(self, task: Task, caption: Caption) -> Caption:
        request, view = task
        self.counts["written"] += 1
        if view.file_hash and not may_change(caption):
            self._log(view.noise).add(view, self._context(request), caption, self._series)
        return caption

    def _describe(self, task: Task) -> Caption:
        request, view = task
        if request.question:
            return self._source.captioner.answer(view.open(), request.question)
        return self._source.captioner.describe_in_context(view.open(), request.context)

    def _at_its_pace(self, work: Callable[[Task], Caption], tasks: Iterable[Task]) -> list[Caption]:
        if self._model.prefix != API:
            return list(map(work, tasks))
        # Unlike an executor's, this pool's threads do not hold up Ctrl-C while a request waits.
        with ThreadPool(REQUESTS_AT_ONCE) as pool:
            return pool.map(work, tasks, chunksize=1)

    def _spot_check(self, tasks: Sequence[Task]) -> None:
        """Write the first few cached captions of each series again, and drop it if they changed."""
        samples: dict[str, dict[Task, Caption]] = defaultdict(dict)
        for task in tasks:
            if (known := self.cached(task)) and self._checks_left[known.series] > 0:
                self._checks_left[known.series] -= 1
                samples[known.series][task] = known.caption
        for series, cached in samples.items():
            try:
                has_changed = self._now_differs(cached)
            except QacapError as error:
                log.warning("%s Its cached captions are used without a check.", error)
                self._checks_left[series] = 0
                continue
            if has_changed:
                log.warning("%s has changed, so its cached captions are not used.", self._model)
                self._outdated.add(series)
                self._series = self._first_series
            else:
                self._series = series

    def _now_differs(self, cached: dict[Task, Caption]) -> bool:
        return _has_changed(
            [list(cached.values())], lambda: self._at_its_pace(self._describe, cached)
        )

    def cached(self, task: Task) -> CachedCaption | None:
        request, view = task
        known = self._log(view.noise).get(view, self._context(request)) if view.file_hash else None
        return known if known and known.series not in self._outdated else None

    def _key(self, task: Task) -> object:
        """Copies of one photo share a caption."""
        request, view = task
        return view.file_hash or id(view), view.noise, self._context(request)

    def _context(self, request: Request) -> str:
        """All that the model reads. For a question, the request's context is the photo's print."""
        if request.question:
            return _text_of(request if self.is_trained else replace(request, context=""))
        return request.context if request.context and self._reads_context else ""

    @cached_property
    def _reads_context(self) -> bool:
        if not self.is_trained:
            return self._source.captioner.reads_context
        return noted(self._identity, lambda: str(self.trained.reads_context)) == str(True)

    def _log(self, noise: Change | None) -> CaptionLog:
        if noise not in self._logs:
            own = None if self.is_trained else self._source.captioner
            shared = not isinstance(own, PythonCaptioner) or own.is_recognisable
            name, folder = self._model.name, self._log_folder
            self._logs[noise] = CaptionLog(name, self._identity, noise, shared, folder)
        return self._logs[noise]

    @cached_property
    def _identity(self) -> str:
        """All that decides a caption besides its view and context."""
        identity = self._source.fingerprint
        if self.is_trained:
            config = read_config(find_checkpoint(self._model.source))
            code = code_hash("models/families", "models/tokens")
            identity += f" {config.family} {config.network} {code}"
        elif self._model.answers:
            identity += f" answers {PROMPT}"
        return identity if self._model.prefix in (PYTHON, API) else f"{identity} {runtime_name()}"


def write_with_each(writers: Sequence[Writer], tasks: Sequence[Task]) -> list[list[Caption]]:
    """For each task, a caption from each writer."""
    found = {writer: writer.recall(tasks) for writer in writers}
    missing = {
        writer: places
        for writer, captions in found.items()
        if (places := [at for at, caption in enumerate(captions) if caption is None])
    }
    # Trained models share work, so all that lack a caption are asked for it together.
    if trained := [writer for writer in missing if writer.is_trained]:
        from qacap.models.trained import describe_with_each

        places = sorted({at for writer in trained for at in missing[writer]})
        jobs = [(view, [_text_of(request)]) for request, view in map(tasks.__getitem__, places)]
        rows = describe_with_each([writer.trained for writer in trained], jobs)
        for at, row in zip(places, rows, strict=True):
            for writer, caption in zip(trained, row, strict=True):
                found[writer][at] = found[writer][at] or writer.keep(tasks[at], caption)
    for writer in (writer for writer in missing if not writer.is_trained):
        written = writer.write([tasks[at] for at in missing[writer]])
        for at, caption in zip(missing[writer], written, strict=True):
            found[writer][at] = caption
    return [[cast(Caption, found[writer][at]) for writer in writers] for at in range(len(tasks))]


def vision_passes(writers: Sequence[Writer], tasks: Sequence[Task]) -> list[Callable[[], object]]:
    """Jobs that encode ahead what `write_with_each` will need, where photos are encoded singly."""

    def encode(writer: Writer, task: Task) -> None:
        if writer.needs_pixels(task) and writer.trained.network.encode_batch_size == 1:
            writer.trained.features.of_views([task[1]])

    # Before a model has loaded, nothing tells whether another has the same encoder.
    passes = {
        (writer.trained.network.encoder_id if writer.is_loaded else writer, task[1]): (writer, task)
        for writer, task in product(writers, tasks)
        if writer.is_trained and not writer.cached(task)
    }
    return [partial(encode, *each) for each in passes.values()]


def _text_of(request: Request) -> str:
    return with_print(request.question, request.context) if request.question else request.context


def sample_captions(model: NamedModel) -> Samples:
    """A few tries at some stock photos, if qacap cannot see the model's weights."""
    if model.prefix not in (PYTHON, API):
        return []
    write = _writer_of_samples(model)
    tries = (write() for _ in range(_TRIES))
    return [[(each.text, each.confidence) for each in captions] for captions in tries]


def still_writes(model: NamedModel, samples: Samples) -> bool:
    """Whether the model is the one that wrote these. One that cannot answer now passes."""
    earlier = [[Caption(*each) for each in captions] for captions in samples]
    try:
        return not (earlier and _has_changed(earlier, _writer_of_samples(model)))
    except QacapError:
        return True


def _writer_of_samples(model: NamedModel) -> Callable[[], list[Caption]]:
    folder, captioner = Path(str(files("skimage.data"))), load_captioner(model)
    photos = [open_photo(folder / name) for name in _STOCK_PHOTOS]
    if model.answers:
        return lambda: [captioner.answer(photo, "What is this?") for photo in photos]
    return lambda: list(map(captioner.describe, photos))


def _has_changed(earlier: Sequence[Sequence[Caption]], write: Callable[[], list[Caption]]) -> bool:
    """Whether fresh tries at some photos are further from the earlier ones than from each other.

    A model that samples never repeats itself, so a different caption alone shows nothing.
    """

    def change(tries: Sequence[Sequence[Caption]]) -> float:
        by_photo = zip(zip(*earlier, strict=True), zip(*tries, strict=True), strict=True)
        return sum(min(starmap(_distance, product(old, new))) for old, new in by_photo)

    tries = [write()]
    if change(tries) <= _ROUNDING:
        return False
    tries += [write() for _ in range(_TRIES - 1)]
    spread = sum(max(starmap(_distance, combinations(own, 2))) for own in zip(*tries, strict=True))
    return change(tries) > spread + _ROUNDING


def _distance(first: Caption, second: Caption) -> float:
    """The share of their words that differ, plus the gap between their confidences."""
    words = SequenceMatcher(a=first.text.split(), b=second.text.split(), autojunk=False)
    return 1 - words.ratio() + abs((first.confidence or 0) - (second.confidence or 0))
