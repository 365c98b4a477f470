"""`/preview`: exactly what a blind user would be told of a photo, in plain words."""

import io

from PIL import Image
from starlette.responses import Response
from starlette.routing import Route

from qacap.errors import PhotoError, QacapError
from qacap.feedback.handover import KEEP_HOURS
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.feedback.previews import Feedback, save_feedback
from qacap.photos.opening import photo_hash
from qacap.photos.stored_copies import as_jpeg
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.posted_photo import compare_once, sends_photos_on, with_posted_photo
from qacap.ui.captioning.reading import reading_as_lines
from qacap.ui.pages.preview.showings import Showing, Showings
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, redirect, route
from qacap.ui.shell.uploads import UPLOAD_MINUTES

_HELPED = {"yes": "Yes", "partly": "Partly", "no": "No", "misleading": "No, and it could mislead"}
_GONE = "That photo has been deleted, for your privacy. Choose it again."


def routes(services: Services) -> list[Route]:
    pages = PreviewPages(services)
    return [
        route("/preview", lambda _: pages.show()),
        route("/preview", pages.describe, "POST", max_bytes=services.max_photo_bytes),
        route("/preview/{token}", pages.revisit),
        route("/preview/{token}/photo", pages.photo),
        route("/preview/{token}/feedback", pages.save, "POST"),
        route("/preview/{token}/ask", pages.ask, "POST"),
        route("/preview/{token}/erase", pages.erase, "POST"),
    ]


class PreviewPages:
    def __init__(self, services: Services) -> None:
        self._services, self._showings = services, Showings()
        services.housekeeping.append(self._showings.forget_old)

    def describe(self, call: Call) -> Response:
        try:
            showing = with_posted_photo(call, self._showing_of)
        except PhotoError as error:
            raise AnswerError(str(error), "photo") from None
        self._showings.add(showing)
        # A browser without the page's script must not send the photo again on Back.
        if "text/html" in call.request.headers.get("accept", ""):
            return redirect(f"/preview/{showing.token}")
        return self.show(showing)

    def revisit(self, call: Call) -> Response:
        showing = self._showings.get(call.path["token"])
        return self.show(showing) if showing else self.show(news=_GONE, status=404)

    def photo(self, call: Call) -> Response:
        showing = self._showings.get(call.path["token"])
        return picture(showing.shown_jpeg if showing else None)

    def save(self, call: Call) -> Response:
        showing, feedback = self._find(call), _read_feedback(call.form)
        database = self._services.database
        with showing.lock:
            save_feedback(database, showing.token, showing.photo_hash, showing.told, feedback)
            showing.feedback = feedback
            if not self._services.hand_over:
                showing.jpeg = None
        if showing.jpeg or showing.asked:
            return self.show(showing, "Saved. Your answer does not include the photo.")
        return self.show(showing, "Saved. The photo was not kept.")

    def ask(self, call: Call) -> Response:
        showing, queue = self._find(call), self._services.hand_over
        if "consent" not in call.form:
            raise AnswerError("First tick the box to agree to share the photo.", "consent")
        with showing.lock:
            if not showing.asked:
                if not (queue and showing.jpeg):
                    raise QacapError("This photo cannot be sent to a person.")
                photo = Image.open(io.BytesIO(showing.jpeg))
                showing.asked = queue.ask(photo, showing.told.caption.message or "")
                # The queue's is now the only copy, so that erasing it there erases the photo.
                showing.jpeg = None
        return redirect(f"/ask/{showing.asked}")

    def erase(self, call: Call) -> Response:
        showing, queue = self._showings.get(call.path["token"]), self._services.hand_over
        # The queue holds a photo for far longer than this page remembers sending it.
        asked = showing.asked if showing else call.form.get("asked")
        if asked and queue:
            queue.withdraw(asked)
        self._showings.forget(call.path["token"])
        return self.show(news="The photo is erased.")

    def show(self, showing: Showing | None = None, news: str = "", status: int = 200) -> Response:
        return page(
            "preview/preview",
            status,
            showing=showing,
            news=news,
            reading=reading_as_lines(showing.told.caption.reading) if showing else [],
            sent_on=sends_photos_on(
                self._services.views.pairs[self._services.views.default_pair].models
            ),
            examples=example_photos(),
            helped=_HELPED,
            minutes=UPLOAD_MINUTES,
            hand_over_hours=self._services.hand_over and KEEP_HOURS,
        )

    def _showing_of(self, photo: Image.Image) -> Showing:
        other, told = compare_once(self._services, photo, self._services.views.default_pair).answers
        return Showing(photo_hash(photo), as_jpeg(photo), told, other)

    def _find(self, call: Call) -> Showing:
        if showing := self._showings.get(call.path["token"]):
            return showing
        raise QacapError(_GONE)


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
