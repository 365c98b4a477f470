"""A chosen photo and its captioned views, remembered so that going back to one is instant.

A view is a photo as a model sees it: as it was given, or under one noise.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cachetools import TTLCache
from PIL import Image

from qacap.caption import Captioner
from qacap.compare import WITHOUT_CONTEXT, CaptionComparison, Comparer
from qacap.errors import QacapError, SettingError
from qacap.models.naming import parse_model
from qacap.photos.noise import Distortion
from qacap.photos.opening import PhotoSource, open_photo, photo_hash
from qacap.reading import PhotoReading
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.verdict import with_verdict
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.gallery import stored_comparisons, view_key
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, PAIRS, Pair
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.pictures import InlinePhoto
from qacap.ui.shell.uploads import KEEP_SECONDS

_REMEMBERED_VIEWS = 256
_REMEMBERED_PHOTOS = 64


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
class ExaminedView:
    """What is known of a view while its captions are still being written."""

    picture: InlinePhoto
    flaws: Mapping[str, float]
    reading: PhotoReading | None


@dataclass(frozen=True)
class ViewRequest:
    """A view of a photo, and the pair of models that is to caption it."""

    photo: ChosenPhoto
    distortion: Distortion | None
    pair: str
    context: str = ""

    def open(self) -> Image.Image:
        pixels = self.photo.open()
        return self.distortion.apply(pixels) if self.distortion else pixels

    def picture(self, pixels: Image.Image) -> InlinePhoto:
        return InlinePhoto.of(pixels) if self.distortion else self.photo.picture

    @property
    def key(self) -> str:
        return view_key(self.photo.hash, self.distortion, self.pair, self.context)


class Views:
    """The server's models, and the views that they have captioned lately."""

    def __init__(self, policy: Policy = DEFAULT_POLICY, pairs: Mapping[str, Pair] = PAIRS) -> None:
        self.policy, self.pairs, self.default_pair = policy, pairs, next(iter(pairs))
        every = {**pairs, **CONTEXT_PAIRS}
        self.comparers = {name: Comparer(pair.models, policy) for name, pair in every.items()}
        self.pair_of_model = {model: name for name, pair in every.items() for model in pair.models}
        self._recent: TTLCache[str, CaptionedView] = TTLCache(_REMEMBERED_VIEWS, KEEP_SECONDS)
        self._photos: TTLCache[str | Path, ChosenPhoto] = TTLCache(_REMEMBERED_PHOTOS, KEEP_SECONDS)
        self._lock = threading.Lock()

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
            picture = request.picture(request.open())
            return self._remember(request, picture, self._by_our_policy(stored))
        return known

    def get(self, request: ViewRequest, worker: Worker) -> CaptionedView:
        """The view, after waiting for a turn with the models if it must."""
        return self.recall(request) or worker.submit(lambda: self.make(request)).result()

    def make(
        self, request: ViewRequest, on_examined: Callable[[ExaminedView], None] = lambda view: None
    ) -> CaptionedView:
        """The view, captioned now if it must be. Only the worker's thread may call this."""
        if known := self.recall(request):
            return known
        pixels = request.open()
        picture = request.picture(pixels)
        comparison = self.comparers[request.pair].compare(
            pixels,
            request.context,
            lambda found: on_examined(ExaminedView(picture, found.flaws, found.reading)),
        )
        return self._remember(request, picture, comparison)

    def forget_old(self) -> None:
        """On its own, a cache drops what has expired only when it is next written to."""
        with self._lock:
            self._recent.expire()
            self._photos.expire()

    def _remember(
        self, request: ViewRequest, picture: InlinePhoto, comparison: CaptionComparison
    ) -> CaptionedView:
        view = CaptionedView(picture, comparison)
        with self._lock:
            self._recent[request.key] = view
        return view

    def _by_our_policy(self, stored: CaptionComparison) -> CaptionComparison:
        answers = []
        for answer in stored.answers:
            calibration = find_calibration(answer.model.removesuffix(WITHOUT_CONTEXT))
            thresholds = self.policy.thresholds(calibration.held_out if calibration else [])
            answers.append(replace(answer, caption=with_verdict(answer.caption, thresholds)))
        return replace(stored, answers=(answers[0], answers[1]))
