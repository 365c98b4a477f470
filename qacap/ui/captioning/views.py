"""A chosen photo and its noisy views, remembered so that going back to one is instant."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cachetools import TTLCache
from PIL import Image

from qacap.caption import Captioner
from qacap.compare import WITHOUT_CONTEXT, CaptionComparison, Comparer
from qacap.errors import QacapError, SettingError
from qacap.photos.noise import Distortion
from qacap.photos.opening import PhotoSource, open_photo, photo_hash
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.verdict import with_verdict
from qacap.ui.captioning.gallery import stored_comparisons, view_key
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, PAIRS, Pair
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.pictures import InlinePhoto
from qacap.ui.shell.uploads import KEEP_SECONDS

_REMEMBERED_VIEWS = 256


@dataclass(frozen=True)
class ChosenPhoto:
    """Holds the file, not the pixels: a phone's photo is 50 MB and more when opened."""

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
    picture: InlinePhoto
    comparison: CaptionComparison


@dataclass(frozen=True)
class ViewRequest:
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
    def __init__(self, policy: Policy = DEFAULT_POLICY, pairs: Mapping[str, Pair] = PAIRS) -> None:
        self.policy, self.pairs, self.default_pair = policy, pairs, next(iter(pairs))
        every = {**pairs, **CONTEXT_PAIRS}
        self.comparers = {name: Comparer(pair.models, policy) for name, pair in every.items()}
        self.pair_of_model = {model: name for name, pair in every.items() for model in pair.models}
        self._recent: TTLCache[str, CaptionedView] = TTLCache(_REMEMBERED_VIEWS, KEEP_SECONDS)
        self._lock = threading.Lock()

    def captioner(self, model: str) -> Captioner:
        """Only by a listed name, since a visitor must not name a folder or code."""
        if model not in self.pair_of_model:
            raise SettingError(f"Choose a model from: {', '.join(self.pair_of_model)}.")
        loaded = self.comparers[self.pair_of_model[model]].load()
        return next(each for each in loaded if each.name == model)

    def recall(self, wanted: ViewRequest) -> CaptionedView | None:
        with self._lock:
            known = self._recent.get(wanted.key)
        if known is None and (stored := stored_comparisons().get(wanted.key)):
            return self._remember(wanted, wanted.open(), self._by_our_policy(stored))
        return known

    def get(self, wanted: ViewRequest, worker: Worker) -> CaptionedView:
        """Waits for a turn with the models only if it must."""
        return self.recall(wanted) or worker.submit(lambda: self.make(wanted)).result()

    def make(self, wanted: ViewRequest) -> CaptionedView:
        if known := self.recall(wanted):
            return known
        pixels = wanted.open()
        comparison = self.comparers[wanted.pair].compare(pixels, wanted.context)
        return self._remember(wanted, pixels, comparison)

    def forget_old(self) -> None:
        """On its own, the cache drops what has expired only when it is next written to."""
        with self._lock:
            self._recent.expire()

    def _remember(
        self, wanted: ViewRequest, pixels: Image.Image, comparison: CaptionComparison
    ) -> CaptionedView:
        view = CaptionedView(wanted.picture(pixels), comparison)
        with self._lock:
            self._recent[wanted.key] = view
        return view

    def _by_our_policy(self, stored: CaptionComparison) -> CaptionComparison:
        answers = []
        for answer in stored.answers:
            calibration = find_calibration(answer.model.removesuffix(WITHOUT_CONTEXT))
            thresholds = self.policy.thresholds(calibration.held_out if calibration else [])
            answers.append(replace(answer, caption=with_verdict(answer.caption, thresholds)))
        return replace(stored, answers=(answers[0], answers[1]))
