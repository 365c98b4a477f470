"""A researcher's own Python object as a captioner: `py:FILE.py:NAME` or `py:MODULE:NAME`."""

import hashlib
import inspect
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError, SettingError
from qacap.files import import_named


class PythonCaptioner(Captioner):
    """Wraps a `Captioner`, its class, or a function from a photo to a caption or an answer."""

    def __init__(self, name: str, target: object) -> None:
        """`target` is the text after `py:`, or the object itself."""
        try:
            found, source = import_named(target) if isinstance(target, str) else (target, None)
            self._own: Any = found() if isinstance(found, type) else found
        except SettingError:
            raise
        except Exception as error:
            raise QacapError(f"Cannot load {name}: {type(error).__name__}: {error}") from error
        if not (isinstance(self._own, Captioner) or callable(self._own)):
            raise SettingError(f"{name} is neither a function nor a qacap.Captioner.")
        stated = str(getattr(self._own, "fingerprint", ""))
        # Nothing tells when an object in memory has changed, so it is never taken for another.
        self.is_recognisable = bool(stated or source)
        identity = stated.encode() or source or uuid.uuid4().bytes
        self.name, self.fingerprint = name, hashlib.sha256(identity).hexdigest()
        self.reads_context = isinstance(self._own, Captioner) and self._own.reads_context

    def check_task(self, answers: bool) -> None:
        """A function whose `question` has a default does both."""
        own, question = self._own, None
        if isinstance(own, Captioner):
            if answers and type(own).answer is Captioner.answer:
                raise SettingError(
                    f"{self.name} cannot take questions. Give it a method answer(photo, question)."
                )
            return
        with suppress(ValueError):  # a compiled function may not tell
            question = inspect.signature(own).parameters.get("question")
        if answers and question is None:
            raise SettingError(
                f"{self.name} cannot take questions. Give the function a parameter named question."
            )
        if not answers and question and question.default is question.empty:
            raise SettingError(
                f"{self.name} needs a question. Use qacap ask, or add --task questions."
            )

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        if isinstance(self._own, Captioner):
            caption = self._said(self._own.describe_in_context, photo, context)
        else:
            caption = self._said(self._own, photo)
        return (
            replace(caption, context=caption.context or context) if self.reads_context else caption
        )

    def answer(self, photo: Image.Image, question: str) -> Caption:
        if isinstance(self._own, Captioner):
            return self._said(self._own.answer, photo, question)
        return self._said(self._own, photo, question=question)

    def _said(
        self, write: Callable[..., object], photo: Image.Image, *more: str, **named: str
    ) -> Caption:
        try:
            # A copy, since other models get the same photo next.
            said = write(photo.copy(), *more, **named)
        except Exception as error:
            raise QacapError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        return self._checked(Caption(" ".join(said.split())) if isinstance(said, str) else said)

    def _checked(self, caption: object) -> Caption:
        if not isinstance(caption, Caption):
            raise QacapError(f"{self.name} gave a {type(caption).__name__}, not text or a Caption.")
        confidences = (
            caption.confidence,
            caption.unanswerable,
            *(word.confidence for word in caption.words),
        )
        if not all(each is None or 0 <= each <= 1 for each in confidences):
            raise QacapError(f"{self.name} gave a confidence that is not from 0 to 1.")
        if caption.words and [word.text for word in caption.words] != caption.text.split():
            raise QacapError(f"{self.name} gave words that are not its text, split at spaces.")
        return caption
