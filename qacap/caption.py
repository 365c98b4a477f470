"""The types that everything else speaks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qacap.errors import SettingError
from qacap.photos.noise import Change
from qacap.photos.opening import PhotoSource, open_photo
from qacap.reading import PhotoReading

Verdict = Literal["show", "hedge", "withhold"]
# VizWiz's word for "I can't tell".
UNANSWERABLE = "unanswerable"
# The longest of VizWiz's spoken questions has about 300.
MAX_QUESTION_CHARACTERS = 500


@dataclass(frozen=True, eq=False)
class Request:
    """What systems are asked: a photo, perhaps with a noise, its page's text or a question."""

    photo: Path | Image.Image  # a file, or a photo that `open_photo` has opened
    noise: Change | None = None
    context: str = ""
    image_id: int | str | None = None  # by which a file of captions may know the photo
    folder: Path | None = None  # below which such a file's folders must be the photo's own
    question: str = ""  # as `checked_question` gives it


@dataclass(frozen=True)
class Word:
    """One word of a caption, with any punctuation that clings to it.

    `attention` is a grid of rows and columns that sums to 1 and is stretched over the whole photo.
    `context_attention` has a share for each word of the caption's context. The rest is the photo's.
    """

    text: str
    confidence: float | None = None
    attention: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)
    raw_confidence: float | None = None  # the model's own, if `confidence` is calibrated
    context_attention: tuple[float, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Caption:
    """What a model says. A model that offers no confidence or words leaves them out.

    The rest is added by qacap: `message` is what a blind user would be told, `flaws` has the
    chance of each thing that can be wrong with the photo, and `reading` has its print and barcodes.
    """

    text: str
    confidence: float | None = None
    words: tuple[Word, ...] = ()
    raw_confidence: float | None = None  # the model's own, if `confidence` is calibrated
    flaws: Mapping[str, float] = field(default_factory=dict, hash=False)
    verdict: Verdict | None = None
    message: str | None = None
    is_calibrated: bool = False
    context: str = ""  # the part of the page's text that the model read
    notice: str | None = None  # why that is not all of it
    reading: PhotoReading | None = None  # None if the photo was not read
    looks_like: tuple[str, ...] = ()  # high-stakes topics, going by the look of the photo alone
    plain_colour: str | None = None  # if the whole photo is of one colour
    # If `text` only repeats the page, the caption without context. The verdict and message are its.
    stand_in: "Caption | None" = None
    question: str = ""  # if `text` is an answer, or UNANSWERABLE
    unanswerable: float | None = None  # the chance that people cannot tell; raw until calibrated
    guess: "Caption | None" = None  # the answer that was withheld, with its confidence and words
    was_read: bool = False  # whether the answer is taken from `reading`, and not from the model
    reason: str = ""  # why an answer has its verdict
    # Everyday things that the photo looks like, each with its share of a vote.
    resembles: Mapping[str, float] = field(default_factory=dict, hash=False)


class Captioner(ABC):
    """Anything that describes a photo. `fingerprint` changes whenever its weights do."""

    name: str
    fingerprint: str
    reads_context = False

    def caption(self, image: PhotoSource, context: str = "") -> Caption:
        """Describe a photo, given as a path or a Pillow image, and perhaps its page's text."""
        return self.describe_in_context(open_photo(image), context)

    def ask(self, image: PhotoSource, question: str) -> Caption:
        """Answer a question about a photo in a few words, or with "unanswerable"."""
        question = checked_question(question)
        return replace(self.answer(open_photo(image), question), question=question)

    @abstractmethod
    def describe(self, photo: Image.Image) -> Caption:
        """Describe an upright RGB photo."""

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        """For a model that `reads_context` to override."""
        return self.describe(photo)

    def answer(self, photo: Image.Image, question: str) -> Caption:
        """For a model that takes questions to override."""
        raise SettingError(f"{getattr(self, 'name', 'This model')} cannot take questions.")


def checked_question(question: str) -> str:
    """A question on one line, or an error that says what is wrong with it."""
    # A command line can pass on bytes that are not text, which no tokenizer takes.
    text = " ".join(question.encode(errors="replace").decode().split())
    if not any(map(str.isalnum, text)):
        raise SettingError("The question is empty. Say what you want to know about the photo.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise SettingError(
            f"The question has {len(text):,} characters, and the limit is "
            f"{MAX_QUESTION_CHARACTERS}. Ask one thing at a time."
        )
    return text


def caption_as_json(caption: Caption) -> dict[str, Any]:
    """Give a caption the keys that `qacap caption --json` prints."""

    def scored(each: Caption | Word) -> dict[str, Any]:
        figures = {"confidence": each.confidence, "raw_confidence": each.raw_confidence}
        return {"text": each.text} | {k: v if v is None else float(v) for k, v in figures.items()}

    asked = {"question": caption.question, "guess": caption.guess and scored(caption.guess)}
    return scored(caption) | {
        **(asked if caption.question else {}),
        **({"stand_in": scored(caption.stand_in)} if caption.stand_in else {}),
        "words": list(map(scored, caption.words)),
        "verdict": caption.verdict,
        "message": caption.message,
        "flaws": {flaw: round(chance, 3) for flaw, chance in caption.flaws.items()},
        "notice": caption.notice,
        "reading": None if caption.reading is None else caption.reading.as_json(),
    }
