"""Saving a judgement from the compare page or the alt text page, and removing kept photos.

These are plain requests and not Gradio events, so the page learns for certain how each one ended.
"""

from collections.abc import Callable

from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from qacap.errors import QacapError
from qacap.feedback.judgement import JudgedCaptions, Judgement, JudgementStore, PhotoKeeper
from qacap.ui.captioning.choices import Choices
from qacap.ui.services import Services
from qacap.ui.shell.labels import model_label
from qacap.ui.shell.plain import Call, Handler, route
from qacap.ui.shell.uploads import UPLOAD_MINUTES

_OF_THE_PHOTO: dict[PhotoKeeper, str] = {
    "this judgement": "The photo was kept.",
    "this rater": "The photo is still kept, because an earlier judgement of yours asked for that.",
    "another rater": "The photo is kept only because another visitor gave it and asked for that.",
    "nobody": "The photo was not kept.",
}


def routes(services: Services) -> list[Route]:
    judgements = JudgementRoutes(services)
    return [
        route("/judgements", _reporting(judgements.save, "Not saved."), "POST"),
        route("/judgements/remove-photos", _reporting(judgements.remove, "Not removed."), "POST"),
    ]


class JudgementRoutes:
    """Each method takes a form, and returns what to tell the visitor."""

    def __init__(self, services: Services) -> None:
        self._views, self._worker = services.views, services.worker
        self._database, self._store = services.database, JudgementStore(services.database)

    def save(self, form: dict[str, str]) -> str:
        """The captions that are stored are the server's own, and must be those on the screen."""
        answers = {name: form[name] for name in Judgement.model_fields if name in form}
        judgement = Judgement.parse(answers, "Check your answers")
        choices = Choices.read(form, self._views)
        # After a restart or a long pause, the models have to write the captions again.
        item = choices.to_judge(self._views.get(choices.request, self._worker))
        if form.get("shown") != item.id:
            raise QacapError("The captions on your page are out of date. Ask for them again.")
        kept = choices.photo.open() if form.get("keep_photo") == "on" else None
        saved = self._store.save(item, judgement, kept)
        opening = self._database.receipt
        if saved.replaced:
            opening = f"{opening.rstrip('.')}, in place of your earlier answer."
        of_photo = _OF_THE_PHOTO[saved.photo_kept_for]
        if saved.photo_kept_for == "nobody" and form.get("path"):
            of_photo += f" Its upload is deleted within {UPLOAD_MINUTES} minutes."
        return f"{opening} {of_photo} {_in_words(item, saved.tally)}"

    def remove(self, form: dict[str, str]) -> str:
        erased, shared = self._store.withdraw_photos(*form.get("rater", "").split())
        if not (erased or shared):
            return "This server keeps no photo for you."
        others = f" {shared} more will stay, because another visitor asked for that."
        return f"Removed {erased} photo(s). Your judgements stay.{others if shared else ''}"


def _in_words(item: JudgedCaptions, tally: dict[str, int]) -> str:
    first, second = (model_label(answer.model) for answer in item.comparison.answers)
    of_answers = " of answers" if item.comparison.question else ""
    return (
        f"All judgements{of_answers} so far: {first} better {tally['a']}, "
        f"{second} better {tally['b']}, tie {tally['tie']}, both bad {tally['both_bad']}."
    )


def _reporting(action: Callable[[dict[str, str]], str], failed: str) -> Handler:
    def handle(call: Call) -> Response:
        try:
            return JSONResponse({"kind": "done", "text": action(call.form)})
        except QacapError as error:
            return JSONResponse({"kind": "error", "text": f"{failed} {error}"}, 400)

    return handle
