"""`/preview`: exactly what a blind user would be told of a photo, in plain words."""

import hashlib
import io
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache
from PIL import Image
from starlette.responses import Response
from starlette.routing import Route

from qacap.compare import ModelCaption, Side
from qacap.errors import PhotoError, QacapError
from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.feedback.judgement import MAX_TEXT_LENGTH, Feedback, save_feedback
from qacap.photos.opening import as_jpeg, open_photo, photo_hash
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.choices import read_question
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.posted_photo import posted_example, posted_file, posted_photo
from qacap.ui.captioning.views import REMEMBERED_PHOTOS, Seen
from qacap.ui.services import Services
from qacap.ui.shell.plain import (
    Call,
    page,
    photo_route,
    picture,
    problem_page,
    redirect,
    route,
    whole_number,
)
from qacap.ui.shell.uploads import KEEP_SECONDS, UPLOAD_MINUTES

_HELPED = {"yes": "Yes", "partly": "Partly", "no": "No", "misleading": "No, and it could mislead"}
_MOST_HELD, _MOST_FILE_BYTES = 500, 60_000_000
_GONE = "That photo has been deleted: the server no longer holds it. Choose it again."
_WITH_A_PERSON = "The only copy of that photo went to a person. Choose it again to ask more."


def routes(services: Services) -> list[Route]:
    pages = PreviewPages(services)
    return [
        route("/preview", lambda _: pages.show()),
        photo_route("/preview", pages.describe, services.max_photo_bytes),
        route("/preview/{address}", pages.revisit),
        route("/preview/{address}/photo", pages.photo),
        route("/preview/{address}/question", pages.follow_up, "POST"),
        route("/preview/{address}/other", pages.ask_other_model, "POST"),
        route("/preview/{address}/feedback", pages.save, "POST"),
        route("/preview/{address}/ask", pages.ask_a_person, "POST"),
        route("/preview/{address}/erase", pages.erase, "POST"),
    ]


@dataclass
class Turn:
    """A photo's description, or the answer to one question about it. Each has its own page."""

    address: str  # the showing's token and, for a question, a full stop and its number
    told: ModelCaption
    other: ModelCaption | None = None  # None until it is asked for, unless it was known already
    feedback: Feedback | None = None


@dataclass
class Showing:
    """One visitor's photo, and all that was said of it."""

    seen: Seen
    jpeg: bytes | None
    # So that later answers are of the very same pixels. Only the latest showings have their file.
    example: Image.Image | None
    file: bytes
    turns: list[Turn] = field(default_factory=list)
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    lock: threading.Lock = field(default_factory=threading.Lock)

    def open(self) -> Image.Image:
        if not (held := self.file or self.jpeg):
            raise QacapError(_GONE)
        return self.example or open_photo(held)

    def turn_for(self, question: str) -> Turn | None:
        return next((turn for turn in self.turns if turn.told.caption.question == question), None)

    def add(self, told: ModelCaption) -> Turn:
        """A question that was sent twice at once gets one turn."""
        with self.lock:
            if not (turn := self.turn_for(told.caption.question)):
                address = f"{self.token}.{len(self.turns)}" if self.turns else self.token
                self.turns.append(turn := Turn(address, told))
        return turn

    def forget_photo(self) -> None:
        self.jpeg, self.file, self.seen = None, b"", Seen(self.seen.hash)


class Showings:
    """What each visitor was told, held in memory so that they can come back to it."""

    def __init__(self) -> None:
        self._held: TTLCache[str, Showing] = TTLCache(_MOST_HELD, KEEP_SECONDS)
        self._lock = threading.Lock()

    def add(self, showing: Showing) -> None:
        with self._lock:
            room = _MOST_FILE_BYTES - len(showing.file)
            for later, earlier in enumerate(reversed(list(self._held.values())), 1):
                if (room := room - len(earlier.file)) < 0:
                    earlier.file = b""
                if later >= REMEMBERED_PHOTOS:
                    earlier.seen = Seen(earlier.seen.hash)
            self._held[showing.token] = showing

    def find(self, address: str) -> tuple[Showing, Turn] | None:
        token, _, number = address.partition(".")
        with self._lock:
            showing = self._held.get(token)
        if showing is None or whole_number(number) >= len(showing.turns):
            return None
        return showing, showing.turns[whole_number(number)]

    def forget(self, address: str) -> None:
        with self._lock:
            self._held.pop(address.partition(".")[0], None)

    def forget_old(self) -> None:
        with self._lock:
            self._held.expire()


class PreviewPages:
    def __init__(self, services: Services) -> None:
        self._services, self._showings = services, Showings()
        models = services.views.pairs[services.views.default_pair].models
        self._model, self._other_model = models[-1], models[0]
        # Also when hand-over is off, since an earlier run may have left photos and answers.
        self._queue = HandOver(services.database)
        services.housekeeping.append(self._showings.forget_old)

    def describe(self, call: Call) -> Response:
        return self._reply(call, self._first_turn)

    def follow_up(self, call: Call) -> Response:
        found = self._showings.find(address := call.path["address"])
        if found and found[0].jpeg:
            return self._reply(call, self._next_turn)
        # The question moves to the box beside which a photo can be chosen.
        news = _WITH_A_PERSON if self._asked(address) else _GONE
        return self.show(address, 409, news=news, typed=call.form.get("question", ""))

    def revisit(self, call: Call) -> Response:
        """A photo that was sent to a person is in the queue for far longer than it is held here."""
        address = call.path["address"]
        if self._showings.find(address) or self._asked(address):
            return self.show(address)
        return self.show(address, 404, news=_GONE)

    def photo(self, call: Call) -> Response:
        found = self._showings.find(call.path["address"])
        return picture(found[0].jpeg if found else None)

    def ask_other_model(self, call: Call) -> Response:
        showing, turn = self._find(call)
        if turn.other is None:
            turn.other = self._answer(showing, self._other_model, turn.told.caption.question)
        return self.show(turn.address, says="other")

    def save(self, call: Call) -> Response:
        (showing, turn), feedback = self._find(call), _read_feedback(call.form)
        database = self._services.database
        with showing.lock:
            save_feedback(database, turn.address, showing.seen.hash, turn.told, feedback)
            turn.feedback = feedback
        news = f"{database.receipt} Your answer does not include the photo."
        return self.show(turn.address, news=news)

    def ask_a_person(self, call: Call) -> Response:
        (showing, turn), queue = self._find(call), self._services.hand_over
        if "consent" not in call.form:
            raise AnswerError("First tick the box to agree to share the photo.", "consent")
        token, told = _queue_token(turn.address), turn.told.caption
        with showing.lock:
            if not self._asked(turn.address):
                if not (queue and showing.jpeg):
                    raise QacapError("This photo cannot be sent to a person.")
                photo = Image.open(io.BytesIO(showing.jpeg))
                queue.ask(photo, told.message or "", token, told.question)
                # The queue's is now the only copy, so that erasing it there erases the photo.
                showing.forget_photo()
        return redirect(f"/ask/{token}")

    def erase(self, call: Call) -> Response:
        self._queue.withdraw(_queue_token(call.path["address"]))
        self._showings.forget(call.path["address"])
        return self.show(news="The photo is erased.", is_erased=True)

    def show(self, address: str = "", status: int = 200, **values: Any) -> Response:
        return page("preview/preview", status, **self._values(address) | values)

    def _values(self, address: str) -> dict[str, Any]:
        showing, turn = self._showings.find(address) or (None, None)
        views = self._services.views
        return {
            "address": address,
            "showing": showing,
            "turn": turn,
            "asked": address and self._asked(address),
            "news": "",
            "says": "told",
            "typed": "",
            "is_erased": False,
            "takes_questions": views.takes_questions(self._model),
            "other_takes_questions": views.takes_questions(self._other_model),
            "sent_on": views.sends_photos_on,
            "examples": example_photos(),
            "helped": _HELPED,
            "minutes": UPLOAD_MINUTES,
            "hand_over_hours": self._services.hand_over and KEEP_HOURS,
        }

    def _reply(self, call: Call, take_turn: Callable[[Call], Turn]) -> Response:
        """A refusal brings the page back with the question, for a browser without the script."""
        try:
            turn = take_turn(call)
        except QacapError as error:
            values = self._values(call.path.get("address", ""))
            values["typed"] = call.form.get("question", "")
            return problem_page(error, "preview/preview", **values)
        # Nor must such a browser send the form again on Back.
        if "text/html" in call.request.headers.get("accept", ""):
            return redirect(f"/preview/{turn.address}")
        return self.show(turn.address)

    def _first_turn(self, call: Call) -> Turn:
        question, views = read_question(call.form), self._services.views
        try:
            photo, example = posted_photo(self._services, call), posted_example(call)
        except PhotoError as error:
            raise AnswerError(str(error), "photo") from None
        file = b"" if example else posted_file(call)
        showing = Showing(Seen(photo_hash(photo)), as_jpeg(photo), example, file)
        seen, worker, questions = showing.seen, self._services.worker, sorted({"", question})
        answers = views.ask(seen, lambda: photo, self._model, questions, worker)
        turns = list(map(showing.add, answers))
        turns[0].other = views.recall_answer(seen.hash, Side(self._other_model, ""))
        if views.takes_questions(self._model):
            views.look_ahead(seen, photo, self._model, worker)
        self._showings.add(showing)
        return turns[-1]

    def _next_turn(self, call: Call) -> Turn:
        (showing, _), question = self._find(call), read_question(call.form, is_needed=True)
        known = showing.turn_for(question)
        return known or showing.add(self._answer(showing, self._model, question))

    def _answer(self, showing: Showing, model: str, question: str) -> ModelCaption:
        views, worker = self._services.views, self._services.worker
        return views.ask(showing.seen, showing.open, model, [question], worker)[0]

    def _find(self, call: Call) -> tuple[Showing, Turn]:
        if found := self._showings.find(call.path["address"]):
            return found
        if self._asked(call.path["address"]):
            raise QacapError("The description has been forgotten. Reload to see a person’s answer.")
        raise QacapError(_GONE)

    def _asked(self, address: str) -> str | None:
        """The token of a showing's photo in the queue, if it is there."""
        return _queue_token(address) if self._queue.find(_queue_token(address)) else None


def _queue_token(address: str) -> str:
    """It follows from the preview's address, so that nothing has to be remembered."""
    return hashlib.sha256(f"ask {address.partition('.')[0]}".encode()).hexdigest()[:32]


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
