"""`/preview`: exactly what a blind user would be told of a photo, in plain words."""

import hashlib
import io
import secrets
import threading
from dataclasses import dataclass, field

from cachetools import TTLCache
from PIL import Image
from starlette.responses import Response
from starlette.routing import Route

from qacap.compare import ModelCaption, Side
from qacap.errors import PhotoError, QacapError
from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.feedback.judgement import MAX_TEXT_LENGTH, Feedback, save_feedback
from qacap.photos.opening import as_jpeg, photo_hash
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.posted_photo import open_upload, posted_file, posted_photo
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, redirect, route
from qacap.ui.shell.uploads import KEEP_SECONDS, UPLOAD_MINUTES

_HELPED = {"yes": "Yes", "partly": "Partly", "no": "No", "misleading": "No, and it could mislead"}
_MOST_HELD, _MOST_FILE_BYTES = 500, 60_000_000
_GONE = "That photo has been deleted, for your privacy. Choose it again."


def routes(services: Services) -> list[Route]:
    pages = PreviewPages(services)
    return [
        route("/preview", lambda _: pages.show()),
        route("/preview", pages.describe, "POST", max_bytes=services.max_photo_bytes),
        route("/preview/{token}", pages.revisit),
        route("/preview/{token}/photo", pages.photo),
        route("/preview/{token}/other", pages.ask_other_model, "POST"),
        route("/preview/{token}/feedback", pages.save, "POST"),
        route("/preview/{token}/ask", pages.ask, "POST"),
        route("/preview/{token}/erase", pages.erase, "POST"),
    ]


@dataclass
class Showing:
    """One photo, what was said of it, and what its visitor has done since."""

    photo_hash: str
    jpeg: bytes | None
    told: ModelCaption
    other: ModelCaption | None  # None until it is asked for, unless it was known already
    # So that the other model sees the very same pixels. Only the latest showings have theirs.
    file: bytes = b""
    feedback: Feedback | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shown_jpeg(self) -> bytes | None:
        """Once an answer is saved, the photo is held only in case its owner asks a person."""
        return None if self.feedback else self.jpeg

    def forget_photo(self) -> None:
        self.jpeg, self.file = None, b""


class Showings:
    """What each visitor was told, held in memory so that they can come back to it."""

    def __init__(self) -> None:
        self._held: TTLCache[str, Showing] = TTLCache(_MOST_HELD, KEEP_SECONDS)
        self._lock = threading.Lock()

    def add(self, showing: Showing) -> None:
        with self._lock:
            room = _MOST_FILE_BYTES - len(showing.file)
            for earlier in reversed(list(self._held.values())):
                if (room := room - len(earlier.file)) < 0:
                    earlier.file = b""
            self._held[showing.token] = showing

    def get(self, token: str) -> Showing | None:
        with self._lock:
            return self._held.get(token)

    def forget(self, token: str) -> None:
        with self._lock:
            self._held.pop(token, None)

    def forget_old(self) -> None:
        with self._lock:
            self._held.expire()


class PreviewPages:
    def __init__(self, services: Services) -> None:
        self._services, self._showings = services, Showings()
        self._models = services.views.pairs[services.views.default_pair].models
        # Also when hand-over is off, since an earlier run may have left photos and answers.
        self._queue = HandOver(services.database)
        services.housekeeping.append(self._showings.forget_old)

    def describe(self, call: Call) -> Response:
        try:
            showing = self._showing_of(call)
        except PhotoError as error:
            raise AnswerError(str(error), "photo") from None
        self._showings.add(showing)
        # A browser without the page's script must not send the photo again on Back.
        if "text/html" in call.request.headers.get("accept", ""):
            return redirect(f"/preview/{showing.token}")
        return self.show(showing)

    def revisit(self, call: Call) -> Response:
        """A photo that was sent to a person is in the queue for far longer than it is held here."""
        token = call.path["token"]
        if showing := self._showings.get(token):
            return self.show(showing)
        if self._asked(token):
            return self.show(token=token)
        return self.show(news=_GONE, status=404)

    def photo(self, call: Call) -> Response:
        showing = self._showings.get(call.path["token"])
        return picture(showing.shown_jpeg if showing else None)

    def ask_other_model(self, call: Call) -> Response:
        showing, services = self._find(call), self._services
        if showing.other is None:
            if not (held := showing.file or showing.jpeg):
                raise QacapError(_GONE)
            photo = open_upload(services, io.BytesIO(held))
            showing.other = services.views.answer_once(photo, self._models[0], services.worker)
        return self.show(showing, says="other")

    def save(self, call: Call) -> Response:
        showing, feedback = self._find(call), _read_feedback(call.form)
        database = self._services.database
        with showing.lock:
            save_feedback(database, showing.token, showing.photo_hash, showing.told, feedback)
            showing.feedback = feedback
            if not self._services.hand_over:
                showing.forget_photo()
        if showing.jpeg or self._asked(showing.token):
            return self.show(showing, f"{database.receipt} Your answer does not include the photo.")
        return self.show(showing, f"{database.receipt} The photo was not kept.")

    def ask(self, call: Call) -> Response:
        showing, queue = self._find(call), self._services.hand_over
        if "consent" not in call.form:
            raise AnswerError("First tick the box to agree to share the photo.", "consent")
        with showing.lock:
            if not self._asked(showing.token):
                if not (queue and showing.jpeg):
                    raise QacapError("This photo cannot be sent to a person.")
                photo = Image.open(io.BytesIO(showing.jpeg))
                queue.ask(photo, showing.told.caption.message or "", _queue_token(showing.token))
                # The queue's is now the only copy, so that erasing it there erases the photo.
                showing.forget_photo()
        return redirect(f"/ask/{_queue_token(showing.token)}")

    def erase(self, call: Call) -> Response:
        self._queue.withdraw(_queue_token(call.path["token"]))
        self._showings.forget(call.path["token"])
        return self.show(news="The photo is erased.")

    def show(
        self,
        showing: Showing | None = None,
        news: str = "",
        status: int = 200,
        token: str = "",
        says: str = "told",
    ) -> Response:
        token = showing.token if showing else token
        return page(
            "preview/preview",
            status,
            showing=showing,
            token=token,
            asked=token and self._asked(token),
            news=news,
            says="news" if news else says,
            sent_on=self._services.views.sends_photos_on,
            examples=example_photos(),
            helped=_HELPED,
            minutes=UPLOAD_MINUTES,
            hand_over_hours=self._services.hand_over and KEEP_HOURS,
        )

    def _showing_of(self, call: Call) -> Showing:
        photo, views = posted_photo(self._services, call), self._services.views
        told = views.answer_once(photo, self._models[-1], self._services.worker)
        other = views.recall_answer(pixels := photo_hash(photo), Side(self._models[0], ""))
        file = posted_file(call).read(_MOST_FILE_BYTES) if call.files("photo") else b""
        is_whole = len(file) < _MOST_FILE_BYTES
        return Showing(pixels, as_jpeg(photo), told, other, file if is_whole else b"")

    def _find(self, call: Call) -> Showing:
        if showing := self._showings.get(call.path["token"]):
            return showing
        if self._asked(call.path["token"]):
            raise QacapError("The description has been forgotten. Reload to see a person’s answer.")
        raise QacapError(_GONE)

    def _asked(self, token: str) -> str | None:
        """The token of a showing's photo in the queue, if it is there."""
        return _queue_token(token) if self._queue.find(_queue_token(token)) else None


def _queue_token(showing: str) -> str:
    """It follows from the preview's address, so that nothing has to be remembered."""
    return hashlib.sha256(f"ask {showing}".encode()).hexdigest()[:32]


def _read_feedback(form: dict[str, str]) -> Feedback:
    if form.get("helped") not in _HELPED:
        raise AnswerError("Please say whether it would help.", "helped")
    note = form.get("note", "").replace("\r\n", "\n")
    if len(note) > MAX_TEXT_LENGTH:
        raise AnswerError(
            f"Not saved: the note has {len(note):,} characters. Shorten it to {MAX_TEXT_LENGTH:,}.",
            "note",
        )
    return Feedback.parse({"helped": form["helped"], "note": note}, "Not saved")
