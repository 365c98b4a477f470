"""`/study/NAME`: consent, then one step at a time."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote

from starlette.responses import Response
from starlette.routing import Route

from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError
from qacap.errors import QacapError
from qacap.study.catalogue import Study, UnknownStudyError
from qacap.study.creation.example import find_study_or_example
from qacap.study.rating.session import RaterSession, UnknownRaterError, assigned_picture
from qacap.study.rating.steps import AnswerError, CheckStep, Finish, Step, Task
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, problem_page, route, whole_number

_COOKIE = "qacap_rater"
_COOKIE_SECONDS = 180 * 24 * 3600
_TEMPLATES = {Task: "rating/task", CheckStep: "rating/check", Finish: "rating/finish"}


def routes(services: Services) -> list[Route]:
    return RatingPages(services.database).routes()


class RatingPages:
    def __init__(self, database: SqliteFile) -> None:
        self._database = database
        # A study never changes once it is created.
        self._studies: dict[str, Study] = {}

    def routes(self) -> list[Route]:
        return [
            route("/study/{name}", self._with_study(self._show)),
            route("/study/{name}", self._with_study(self._act), "POST"),
            route("/study/{name}/photos/{token}", self._photo),
        ]

    def _with_study(self, handler: Callable[[Call, Study], Response]) -> Callable[[Call], Response]:
        def handle(call: Call) -> Response:
            name = call.path["name"].lower()
            try:
                if name not in self._studies:
                    self._studies[name] = find_study_or_example(self._database, name)
            except UnknownStudyError:
                # Its own message lists the other studies, whose names are their links.
                raise UnknownStudyError("There is no study at this link. Check it.") from None
            return handler(call, self._studies[name])

        return handle

    def _show(self, call: Call, study: Study) -> Response:
        rater = _rater_id(call)
        sitting = RaterSession(self._database, study, rater)
        try:
            step = sitting.resume()
        except UnknownRaterError:
            return page("rating/consent", study=study, rater=rater)
        return _step_page(call, study, rater, step)

    def _act(self, call: Call, study: Study) -> Response:
        form = call.form
        rater = form.get("rater", "")
        sitting = RaterSession(self._database, study, rater)
        try:
            step, notice = _apply(sitting, form)
        except (AnswerError, UnavailableDatabaseError) as error:
            return _not_saved(error, sitting, study, form)
        return _step_page(call, study, rater, step, notice)

    def _photo(self, call: Call) -> Response:
        return picture(assigned_picture(self._database, call.path["token"]))


def _rater_id(call: Call) -> str:
    """From Prolific's link or the researcher's own, else the cookie, else made up."""
    query = {name.lower(): value.strip() for name, value in call.query.items()}
    given = query.get("prolific_pid") or query.get("rater") or ""
    if "{{" in given:
        raise QacapError("This link still has Prolific's placeholder in it. Open it from Prolific.")
    return given or unquote(call.request.cookies.get(_COOKIE, "")) or secrets.token_hex(8)


def _apply(sitting: RaterSession, form: dict[str, str]) -> tuple[Step, str]:
    token = form.get("token", "")
    match form.get("action"):
        case "join":
            if not form.get("consent"):
                raise AnswerError("To take part, tick the box to say that you agree.", "consent")
            return sitting.join("screen_reader" if "screen_reader" in form else "sighted"), ""
        case "answer":
            return sitting.answer(token, form), "Saved."
        case "skip":
            return sitting.skip(token, form.get("reason", "")), "Skipped."
        case "revisit":
            return sitting.revisit(whole_number(form.get("item", ""))), ""
        case "check":
            number = whole_number(form.get("check", ""))
            return sitting.answer_check(number, form.get("answer", "")), "Saved."
    raise AnswerError("The form cannot be read. Open the study's link again.")


def _not_saved(
    error: QacapError, sitting: RaterSession, study: Study, form: dict[str, str]
) -> Response:
    """The item again, filled in as it was sent, for a browser that runs no script."""
    problem = str(error)
    if isinstance(error, UnavailableDatabaseError):
        problem = f"Not saved. {error} Your answer is still here: try again in a moment."
    with suppress(QacapError):
        task = replace(sitting.task(form.get("token", "")), answers=form)
        return problem_page(
            error, "rating/task", problem=problem, study=study, rater=form["rater"], step=task
        )
    return problem_page(error, problem=problem)


def _step_page(call: Call, study: Study, rater: str, step: Step, notice: str = "") -> Response:
    response = page(_TEMPLATES[type(step)], study=study, rater=rater, step=step, notice=notice)
    response.set_cookie(
        _COOKIE,
        quote(rater, safe=""),
        max_age=_COOKIE_SECONDS,
        path=call.request.url.path,
        secure=call.is_secure,
        httponly=True,
    )
    return response
