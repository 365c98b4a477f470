"""`/study/NAME`: consent, then one step at a time."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError
from qacap.errors import QacapError
from qacap.study.catalogue import Study, UnknownStudyError
from qacap.study.creation.example import find_study_or_example
from qacap.study.design import NO_ANSWER
from qacap.study.rating.answer_form import TooLateError
from qacap.study.rating.fields import AnswerError
from qacap.study.rating.session import (
    ErasedRaterError,
    RaterSession,
    UnknownRaterError,
    assigned_picture,
    closed_door,
)
from qacap.study.rating.steps import CheckStep, Finish, Interruption, Step, Task
from qacap.ui.pages.rating import identity
from qacap.ui.pages.rating.actions import IncompleteItemError, act
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, problem_page, redirect, route

_TEMPLATES = {
    Task: "rating/task",
    CheckStep: "rating/check",
    Finish: "rating/finish",
    Interruption: "rating/interruption",
}


def routes(services: Services) -> list[Route]:
    database = services.database
    return [
        route("/study/{name}", partial(_show, database)),
        route("/study/{name}/", partial(_show, database)),
        route("/study/{name}", partial(_submit, database), "POST"),
        route(
            "/study/{name}/photos/{token}",
            lambda call: picture(assigned_picture(database, call.path["token"])),
        ),
    ]


def _find_study(database: SqliteFile, call: Call) -> Study:
    try:
        return find_study_or_example(database, call.path["name"].lower())
    except UnknownStudyError:
        # Its own message lists the other studies, whose names are their links.
        raise UnknownStudyError("There is no study at this link. Check it.") from None


def _show(database: SqliteFile, call: Call) -> Response:
    study, link = _find_study(database, call), call.request.url
    if link.path != identity.address_of(study):
        return redirect(identity.address_of(study) + (link.query and f"?{link.query}"))
    rater = identity.identity_in_link(call)
    try:
        step = RaterSession(database, study, rater.id).resume()
    except ErasedRaterError as error:
        return _erased_page(error, study)
    except UnknownRaterError:
        if turned_away := closed_door(study):
            return _step_page(study, "", turned_away)
        return page("rating/consent", study=study, rater=rater.id, source=rater.source, ticked={})
    response = _step_page(study, rater.id, step)
    identity.remember(response, call, study, rater.id)
    return response


def _submit(database: SqliteFile, call: Call) -> Response:
    try:
        study = _find_study(database, call)
    except UnavailableDatabaseError as error:
        return _retry_page(error, call)
    if call.form.get("action") == "someone_else":
        response = redirect(identity.address_of(study))
        identity.forget(response, study)
        return response
    rater = identity.identity_in_form(call).id
    session = RaterSession(database, study, rater)
    try:
        step, notice, warning = act(session, call.form)
    except ErasedRaterError as error:
        return _erased_page(error, study)
    except UnknownRaterError:
        if "decline" not in call.form:
            raise
        return page("rating/declined", study=study, source=call.form.get("source", ""))
    except TooLateError as error:
        return _step_page(study, rater, session.resume(), 409, problem=str(error))
    except (AnswerError, UnavailableDatabaseError) as error:
        return _not_saved(error, session, study, call)
    response = _step_page(study, rater, step, notice=notice, problem=warning)
    identity.remember(response, call, study, rater)
    return response


def _not_saved(error: QacapError, session: RaterSession, study: Study, call: Call) -> Response:
    """The form again, filled in as it was sent, for a browser that runs no script."""
    form = call.form
    values = {"problem": _explained(error), "study": study, "rater": form.get("rater", "")}
    if form.get("action") == "join":
        source = form.get("source", "")
        return problem_page(error, "rating/consent", source=source, ticked=form, **values)
    # The fault that stopped the saving may stop the reading too.
    with suppress(QacapError):
        if form.get("action") in ("answer", "skip"):
            task = session.task(form.get("token", ""))
            sent = form if form["action"] == "answer" else {**task.answers, **form}
            values |= {"step": replace(task, answers=sent), "no_answer": NO_ANSWER}
            is_warned = isinstance(error, IncompleteItemError)
            return problem_page(error, "rating/task", is_warned=is_warned, **values)
        if isinstance(error, AnswerError):
            step = session.resume()
            return _step_page(
                study, form["rater"], step, 400, problem=str(error), field=error.field_name
            )
    if isinstance(error, UnavailableDatabaseError):
        return _retry_page(error, call)
    return problem_page(error)


def _retry_page(error: UnavailableDatabaseError, call: Call) -> Response:
    """Holds all that was sent, and needs nothing from the database."""
    return problem_page(error, "rating/retry", problem=_explained(error), sent=call.form)


def _explained(error: QacapError) -> str:
    if isinstance(error, UnavailableDatabaseError):
        return f"Not saved. {error} Your answer is still here: try again in a moment."
    return str(error)


def _erased_page(error: ErasedRaterError, study: Study) -> Response:
    return page("rating/erased", 409, study=study, message=str(error))


def _step_page(study: Study, rater: str, step: Step, status: int = 200, **news: Any) -> Response:
    values = {"study": study, "rater": rater, "step": step, "no_answer": NO_ANSWER}
    return page(_TEMPLATES[type(step)], status, is_warned=False, **values, **news)
