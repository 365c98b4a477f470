"""A chosen photo and its captioned views, remembered so that going back to one is instant.

A view is a photo as a model sees it: as it was given, or under one noise.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from cachetools import TTLCache
from PIL import Image

from qacap.caption import Captioner
from qacap.compare import CaptionComparison, Comparer, ModelCaption, Side
from qacap.errors import QacapError, SettingError
from qacap.models.cache import View
from qacap.models.loading import takes_questions
from qacap.models.naming import API, parse_model
from qacap.photos.noise import Distortion
from qacap.photos.opening import PhotoSource, open_photo, photo_hash
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.verdict import with_verdict
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.gallery import stored_answers, stored_comparisons, view_key
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, PAIRS, Pair
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.pictures import InlinePhoto
from qacap.ui.shell.uploads import KEEP_SECONDS

_REMEMBERED_VIEWS = 256
REMEMBERED_PHOTOS = 64


@dataclass(frozen=True)
class Seen:
    """A view's features and evidence, with which a later question needs no look at its pixels."""

    hash: str
    features: dict[str, Any] = field(default_factory=dict)
    findings: dict[tuple[str, str], Any] = field(default_factory=dict)


class _ViewOfSeen(View):
    """Adds to what has been seen, and opens the pixels only if something needs them."""

    def __init__(self, seen: Seen, open_pixels: Callable[[], Image.Image]) -> None:
        super().__init__(Image.new("RGB", (0, 0)))
        self.features, self.findings, self._open_pixels = seen.features, seen.findings, open_pixels

    def open(self) -> Image.Image:
        self._pixels = self._pixels or self._open_pixels()
        return self._pixels


@dataclass(frozen=True)
class ChosenPhoto:
    """A visitor's photo, held as its file: a phone's photo is 50 MB and more when opened."""

    source: PhotoSource
    hash: str
    picture: InlinePhoto

    @classmethod
    def of(cls, source: PhotoSource) -> "ChosenPhoto":
        photo = open_photo(source)
        return cls(source, photo_hash(photo), InlinePhoto.of(photo))

    def open(self) -> Image.Image:
        if isinstance(self.source, Path) and not self.source.exists():
            raise QacapError("The upload has been deleted, for your privacy. Choose it again.")
        return open_photo(self.source)


@dataclass(frozen=True)
class CaptionedView:
    """A view as a page shows it, with what two models wrote of it."""

    picture: InlinePhoto
    comparison: CaptionComparison


@dataclass(frozen=True)
class UnfinishedView:
    """A view with each side's answer so far. One with no verdict has not been checked yet."""

    picture: InlinePhoto
    answers: Mapping[str, ModelCaption | None]  # by the side's name


@dataclass(frozen=True)
class ViewRequest:
    """A view of a photo, and the pair of models that is to caption it or answer about it."""

    photo: ChosenPhoto
    distortion: Distortion | None
    pair: str
    context: str = ""
    question: str = ""

    def open(self) -> Image.Image:
        pixels = self.photo.open()
        return self.distortion.apply(pixels) if self.distortion else pixels

    def picture(self, pixels: Image.Image) -> InlinePhoto:
        return InlinePhoto.of(pixels) if self.distortion else self.photo.picture

    @property
    def key(self) -> str:
        return view_key(self.photo.hash, self.distortion, self.pair, self.context, self.question)


class Views:
    """The server's models, and the views that they have captioned lately."""

    def __init__(self, policy: Policy = DEFAULT_POLICY, pairs: Mapping[str, Pair] = PAIRS) -> None:
        self.policy, self.pairs, self.default_pair = policy, pairs, next(iter(pairs))
        every = {**pairs, **CONTEXT_PAIRS}
        self.comparers = {name: Comparer(pair.models, policy) for name, pair in every.items()}
        self.pair_of_model = {model: name for name, pair in every.items() for model in pair.models}
        self.takes_questions = cache(takes_questions)
        self._recent: TTLCache[str, CaptionedView] = TTLCache(_REMEMBERED_VIEWS, KEEP_SECONDS)
        self._answers: TTLCache[tuple[str, Side], ModelCaption] = TTLCache(
            2 * _REMEMBERED_VIEWS, KEEP_SECONDS
        )
        self._gallery_hashes: dict[str, str] = {}
        self._photos: TTLCache[str | Path, ChosenPhoto] = TTLCache(REMEMBERED_PHOTOS, KEEP_SECONDS)
        # By the photo's hash and its noise, so only someone who has the photo comes by one.
        self._seen: TTLCache[object, tuple[InlinePhoto, Seen]] = TTLCache(
            REMEMBERED_PHOTOS, KEEP_SECONDS
        )
        self._lock = threading.Lock()

    @property
    def sends_photos_on(self) -> bool:
        """Whether a model is behind an API, of which a visitor must be told."""
        return any(parse_model(model).prefix == API for model in self.pair_of_model)

    def captioner(self, model: str) -> Captioner:
        """Only by a listed name, since a visitor must not name a folder or code."""
        pairs = {parse_model(each).name: pair for each, pair in self.pair_of_model.items()}
        if model not in pairs:
            raise SettingError(f"Choose a model from: {', '.join(pairs)}.")
        loaded = self.comparers[pairs[model]].load()
        return next(each for each in loaded if each.name == model)

    def photo(self, source: str | Path) -> ChosenPhoto:
        """An example by its name, or an upload, whose path Gradio makes from its content."""
        with self._lock:
            known = self._photos.get(source)
        if known is None:
            known = ChosenPhoto.of(source if isinstance(source, Path) else example_photos()[source])
            with self._lock:
                self._photos[source] = known
        return known

    def recall(self, request: ViewRequest) -> CaptionedView | None:
        """The view, if it needs no model."""
        with self._lock:
            known = self._recent.get(request.key)
        if known is None and (stored := stored_comparisons().get(request.key)):
            pixels = request.open()
            # Another machine's Pillow may have spoiled the example a little differently.
            self._gallery_hashes[photo_hash(pixels)] = stored.view_hash
            return self.make(request, pixels=pixels)
        return known

    def get(self, request: ViewRequest, worker: Worker) -> CaptionedView:
        """The view, after waiting for a turn with the models if it must."""
        return self.recall(request) or worker.submit(lambda: self.make(request)).result()

    def make(
        self,
        request: ViewRequest,
        on_progress: Callable[[UnfinishedView], None] | None = None,
        pixels: Image.Image | None = None,
    ) -> CaptionedView:
        """The view, captioned now if it must be, which only the worker's thread may do.

        Whatever noise or pair led to them, the same pixels get the same answer from a model.
        """
        place = request.photo.hash, request.distortion
        with self._lock:
            known = self._seen.get(place)
        if known is None:
            pixels = pixels or request.open()
            known = request.picture(pixels), Seen(photo_hash(pixels))
        (picture, seen), comparer = known, self.comparers[request.pair]
        view = _ViewOfSeen(seen, lambda: pixels or request.open())
        sides = comparer.sides(request.context, request.question)
        answers = self._recall_answers(seen.hash, sides)
        if not (answers or on_progress):
            answers = comparer.both_answers(view, sides)
        elif missing := [side for side in sides if side not in answers]:
            for side, answer in comparer.answers(view, missing):
                answers[side] = answer
                if on_progress:
                    on_progress(UnfinishedView(picture, {s.name: answers.get(s) for s in sides}))
        made = CaptionedView(picture, CaptionComparison.of(seen.hash, sides, answers))
        with self._lock:
            self._recent[request.key] = made
            self._answers.update({(seen.hash, side): each for side, each in answers.items()})
            if seen.findings:
                self._seen.setdefault(place, known)
        return made

    def recall_answer(self, view_hash: str, side: Side) -> ModelCaption | None:
        """What the gallery or a recent view says that a model wrote of these pixels."""
        if stored := stored_answers().get((self._gallery_hashes.get(view_hash, view_hash), side)):
            calibration = find_calibration(side.model)
            thresholds = self.policy.thresholds(calibration.held_out if calibration else [])
            return replace(stored, caption=with_verdict(stored.caption, thresholds))
        with self._lock:
            return self._answers.get((view_hash, side))

    def answer_once(self, photo: Image.Image, model: str, worker: Worker) -> ModelCaption:
        """One model's caption of a photo of which nothing must stay."""
        return self.ask(Seen(photo_hash(photo)), lambda: photo, model, [""], worker)[0]

    def ask(
        self,
        seen: Seen,
        open_pixels: Callable[[], Image.Image],
        model: str,
        questions: Sequence[str],
        worker: Worker,
    ) -> list[ModelCaption]:
        """One model's answers, in one turn. "" asks for a caption. Only `seen` keeps anything."""
        sides = [Side(model, "", parse_model(model).name, question) for question in questions]
        answers = self._recall_answers(seen.hash, sides)
        comparer, view = self.comparers[self.pair_of_model[model]], _ViewOfSeen(seen, open_pixels)
        if missing := [side for side in sides if side not in answers]:
            answers |= worker.submit(lambda: dict(comparer.answers(view, missing))).result()
        return [answers[side] for side in sides]

    def look_ahead(self, seen: Seen, photo: Image.Image, model: str, worker: Worker) -> None:
        """A stored caption took no look at its photo. Take one before a question comes, if idle."""
        comparer, view = self.comparers[self.pair_of_model[model]], _ViewOfSeen(seen, lambda: photo)
        if comparer.is_loaded and worker.is_idle and not seen.findings:
            worker.submit(lambda: list(comparer.answers(view, [Side(model, "")])))

    def forget_old(self) -> None:
        """On its own, a cache drops what has expired only when it is next written to."""
        with self._lock:
            for remembered in (self._recent, self._answers, self._photos, self._seen):
                remembered.expire()

    def _recall_answers(self, view_hash: str, sides: Sequence[Side]) -> dict[Side, ModelCaption]:
        return {side: said for side in sides if (said := self.recall_answer(view_hash, side))}
