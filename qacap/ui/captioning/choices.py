"""What a visitor has chosen: a photo, a noise, a pair of models, and a context or a question.

The browser holds these and sends them all with every request. The server can therefore answer a
page that was opened before it restarted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from qacap.caption import checked_question
from qacap.errors import PhotoError, SettingError
from qacap.feedback.judgement import JudgedCaptions
from qacap.photos.noise import Noise, is_own_noise
from qacap.photos.noises.registry import NOISE_KINDS
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.captioning.views import CaptionedView, ChosenPhoto, ViewRequest, Views
from qacap.ui.shell.uploads import uploaded_file

MAX_CONTEXT_LENGTH = 100_000
# Stands for the severity of a noise that has none, as it does in the gallery.
ANY_SEVERITY = 0.5


@dataclass(frozen=True)
class Choices:
    """The controls of the compare page or of the alt text page, checked."""

    name: str
    photo: ChosenPhoto
    noise: Noise | None
    pair: str
    context: str = ""
    question: str = ""

    @classmethod
    def read(cls, form: Mapping[str, Any], views: Views) -> Self:
        name, photo = _read_photo(form, views)
        if (pair := str(form.get("pair"))) not in views.comparers:
            raise SettingError("Choose the models from the list.")
        context = " ".join(str(form.get("context", "")).split()) if pair in CONTEXT_PAIRS else ""
        if len(context) > MAX_CONTEXT_LENGTH:
            raise SettingError(f"The context is over {MAX_CONTEXT_LENGTH:,} characters.")
        question = read_question(form) if pair in views.pairs else ""
        if question and not all(map(views.takes_questions, views.pairs[pair].models)):
            problem = "These models cannot take questions. Clear the question, or choose others."
            raise AnswerError(problem, "question")
        return cls(name, photo, _read_noise(form), pair, context, question)

    @property
    def request(self) -> ViewRequest:
        """The view that is shown first and judged: the noisy one, if there is a noise."""
        distortion = self.noise.draw_for(self.photo.hash) if self.noise else None
        return ViewRequest(self.photo, distortion, self.pair, self.context, self.question)

    def to_judge(self, view: CaptionedView) -> JudgedCaptions:
        """What a judgement of `view`, which answers `request`, would be stored with."""
        return JudgedCaptions(self.photo.hash, self.noise, self.request.distortion, view.comparison)


def has_severity(kind: str) -> bool:
    """Whether severity changes what a noise does. A flip is a flip, but a mix may draw any kind."""
    return kind not in NOISE_KINDS or NOISE_KINDS[kind].mild != NOISE_KINDS[kind].harsh


def read_question(form: Mapping[str, Any], is_needed: bool = False) -> str:
    """A page's question, checked. Unless one is needed, an empty box gives ""."""
    typed = str(form.get("question", ""))
    try:
        return checked_question(typed) if is_needed or typed.strip() else ""
    except SettingError as error:
        raise AnswerError(str(error), "question") from None


def _read_photo(form: Mapping[str, Any], views: Views) -> tuple[str, ChosenPhoto]:
    if (example := str(form.get("example"))) in example_photos():
        return example, views.photo(example)
    if not (form.get("path") or form.get("error")):
        raise PhotoError("Choose a photo first.")
    return str(form.get("file_name") or "Your photo"), views.photo(uploaded_file(form))


def _read_noise(form: Mapping[str, Any]) -> Noise | None:
    if (kind := str(form.get("kind", "none"))) == "none":
        return None
    if is_own_noise(kind):
        raise SettingError("Choose a noise from the list.")
    try:
        severity = float(form["severity"]) if has_severity(kind) else ANY_SEVERITY
        seed = int(form["seed"] or 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise SettingError("Severity must be from 0 to 1, and the seed a whole number.") from None
    return Noise(kind, severity, seed)
