"""A researcher's own Python object as a captioner: `py:FILE.py:NAME` or `py:MODULE:NAME`."""

import hashlib
import uuid
from dataclasses import replace
from typing import Any

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError, SettingError
from qacap.files import import_named


class PythonCaptioner(Captioner):
    """Wraps a `Captioner`, its class, or a function from a photo to a caption."""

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

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        # A copy, since other models get the same photo next.
        own, copy = self._own, photo.copy()
        try:
            said = (
                own.describe_in_context(copy, context) if isinstance(own, Captioner) else own(copy)
            )
        except Exception as error:
            raise QacapError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        caption = self._checked(Caption(" ".join(said.split())) if isinstance(said, str) else said)
        return (
            replace(caption, context=caption.context or context) if self.reads_context else caption
        )

    def _checked(self, caption: object) -> Caption:
        if not isinstance(caption, Caption):
            raise QacapError(f"{self.name} gave a {type(caption).__name__}, not text or a Caption.")
        confidences = caption.confidence, *(word.confidence for word in caption.words)
        if not all(each is None or 0 <= each <= 1 for each in confidences):
            raise QacapError(f"{self.name} gave a confidence that is not from 0 to 1.")
        if caption.words and [word.text for word in caption.words] != caption.text.split():
            raise QacapError(f"{self.name} gave words that are not its text, split at spaces.")
        return caption
