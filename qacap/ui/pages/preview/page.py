"""`/preview`: exactly what a blind user would be told of a photo, in plain words."""

import io
import secrets
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from cachetools import TTLCache
from PIL import Image
from starlette.responses import Response
from starlette.routing import Route

from qacap.compare import ModelCaption
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import PhotoError, QacapError
from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.feedback.previews import Feedback, save_feedback
from qacap.photos.stored_copies import as_jpeg
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest, Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, redirect, route
from qacap.ui.shell.uploads import KEEP_SECONDS, UPLOAD_MINUTES

_REMEMBERED = 500
# Each holds one of the threads that raters' pages need too.
_MOST_WAITING = 16
_HELPED = {"yes": "Yes", "partly": "Partly", "no": "No", "misleading": "No, and it could mislead"}


@dataclass(frozen=True)
class _Showing:
    token: str
    photo_hash: str
    jpeg: bytes
    told: ModelCaption
    other: ModelCaption


def routes(services: Services) -> list[Route]:
    pages = PreviewPages(services.views, services.worker, services.database, services.hand_over)
    services.housekeeping.append(pages.forget_old)
    return pages.routes(services.max_photo_bytes)


class PreviewPages:
    def __init__(
        self, views: Views, worker: Worker, database: SqliteFile, hand_over: HandOver | None
    ) -> None:
        self._views, self._worker, self._database = views, worker, database
        self._hand_over = hand_over
        self._showings: TTLCache[str, _Showing] = TTLCache(_REMEMBERED, KEEP_SECONDS)
        self._lock, self._places = threading.Lock(), threading.Semaphore(_MOST_WAITING)

    def routes(self, max_bytes: int) -> list[Route]:
        return [
            route("/preview", lambda _: self._page()),
            route("/preview", self._describe, "POST", max_bytes=max_bytes),
            route("/preview/{token}/photo", lambda call: picture(self._find(call).jpeg)),
            route("/preview/{token}/feedback", self._save, "POST"),
            route("/preview/{token}/ask", self._ask, "POST"),
        ]

    def forget_old(self) -> None:
        with self._lock:
            self._showings.expire()

    def _describe(self, call: Call) -> Response:
        if not self._places.acquire(blocking=False):
            raise QacapError("Many people are waiting. Try again in a minute.")
        try:
            with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
                showing = self._show(ChosenPhoto.of(_source(call, Path(folder, "photo"))))
        except PhotoError as error:
            raise AnswerError(str(error), "photo") from None
        finally:
            self._places.release()
        with self._lock:
            self._showings[showing.token] = showing
        return self._page(showing)

    def _show(self, photo: ChosenPhoto) -> _Showing:
        wanted = ViewRequest(photo, None, self._views.default_pair)
        other, told = self._views.get(wanted, self._worker).comparison.answers
        return _Showing(secrets.token_urlsafe(24), photo.hash, as_jpeg(photo.open()), told, other)

    def _save(self, call: Call) -> Response:
        showing, form = self._find(call), call.form
        if form.get("helped") not in _HELPED:
            raise AnswerError("Please say whether it would help.", "helped")
        feedback = Feedback.parse(form, "Not saved")
        save_feedback(self._database, showing.token, showing.photo_hash, showing.told, feedback)
        return self._page(notice="Saved. The photo was not kept.")

    def _ask(self, call: Call) -> Response:
        showing = self._find(call)
        if not (self._hand_over and showing.told.caption.verdict == "withhold"):
            raise QacapError("This photo cannot be sent to a person.")
        if "consent" not in call.form:
            raise AnswerError("First tick the box to agree to share the photo.", "consent")
        photo, reason = Image.open(io.BytesIO(showing.jpeg)), showing.told.caption.message or ""
        return redirect(f"/ask/{self._hand_over.ask(photo, reason)}")

    def _find(self, call: Call) -> _Showing:
        with self._lock:
            showing = self._showings.get(call.path["token"])
        if showing is None:
            raise QacapError("That photo has been deleted, for your privacy. Choose it again.")
        return showing

    def _page(self, showing: _Showing | None = None, notice: str = "") -> Response:
        return page(
            "preview/preview",
            showing=showing,
            notice=notice,
            examples=example_photos(),
            helped=_HELPED,
            minutes=UPLOAD_MINUTES,
            hand_over_hours=self._hand_over and KEEP_HOURS,
        )


def _source(call: Call, file: Path) -> Path | Image.Image:
    if example := example_photos().get(call.form.get("example", "")):
        return example
    if not (uploads := call.files("photo")):
        raise PhotoError("Choose a photo first.")
    with file.open("wb") as copy:
        shutil.copyfileobj(uploads[0].file, copy)
    return file
