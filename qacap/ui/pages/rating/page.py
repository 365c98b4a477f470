"""`/study/NAME`: consent, then one step at a time."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from starlette.responses import Response
from starlette.routing import Route

from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError
from qacap.errors import QacapError
from qacap.study.catalogue import Study, UnknownStudyError
from qacap.study.creation.example import find_study_or_example
from qacap.study.design import NO_ANSWER
from qacap.study.protocol import Group
from qacap.study.rating.fields import AnswerError
from qacap.study.rating.session import (
    ErasedRaterError,
    RaterSession,
    UnknownRaterError,
    WrongKeyError,
    assigned_picture,
)
from qacap.study.rating.steps import CheckStep, Finish, Interruption, Step, Task, TooLateError
from qacap.ui.pages.rating import identity
from qacap.ui.pages.rating.identity import RaterIdentity
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, problem_page, redirect, route, whole_number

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
    if link.path != study.address:
        return redirect(study.address + (link.query and f"?{link.query}"))
    rater = identity.identity_in_link(call, study)
    session = RaterSession(database, study, rater.id, rater.key)
    try:
        step = session.resume()
    except (ErasedRaterError, UnknownRaterError, WrongKeyError) as error:
        return _page_without_a_place(error, call, study, rater)
    response = _step_page(session, study, rater, step)
    identity.remember(response, call, study, rater)
    return response


def _submit(database: SqliteFile, call: Call) -> Response:
    try:
        study = _find_study(database, call)
    except UnavailableDatabaseError as error:
        return _retry_page(error, call)
    if call.form.get("action") == "someone_else":
        response = redirect(study.address)
        identity.forget(response, call, study)
        return response
    rater = identity.identity_in_form(call, study)
    session = RaterSession(database, study, rater.id, rater.key)
    try:
        step, notice, warning = act(session, call.form, database.receipt)
    except (ErasedRaterError, UnknownRaterError, WrongKeyError) as error:
        return _page_without_a_place(error, call, study, rater)
    except TooLateError as error:
        return _step_page(session, study, rater, session.resume(), 409, problem=str(error))
    except (AnswerError, UnavailableDatabaseError) as error:
        return _not_saved(error, session, study, rater, call)
    response = _step_page(session, study, rater, step, notice=notice, problem=warning)
    identity.remember(response, call, study, rater)
    return response


def _page_without_a_place(
    error: QacapError, call: Call, study: Study, rater: RaterIdentity
) -> Response:
    """For someone who has not joined, has been erased, or lacks the key to their ID."""
    action, values = call.form.get("action"), {"study": study, "rater": rater}
    if isinstance(error, ErasedRaterError):
        return page("rating/erased", 409, study=study, message=str(error))
    if isinstance(error, WrongKeyError):
        if action == "unlock":
            return page("rating/taken", 403, problem=str(error), field="key", **values)
        # The page's script shows only the message of a refusal, and keeps the form on screen.
        return page("rating/taken", 409 if action else 403, **values)
    if "decline" in call.form:
        return page("rating/declined", 200, **values)
    if action not in (None, "join", "revisit"):
        return problem_page(error)
    return page(
        "rating/consent" if study.state == "open" else "rating/not_open", 200, ticked={}, **values
    )


def _not_saved(
    error: QacapError, session: RaterSession, study: Study, rater: RaterIdentity, call: Call
) -> Response:
    """The form again, filled in as it was sent, for a browser that runs no script."""
    form = call.form
    values = {"problem": _explained(error), "study": study, "rater": rater}
    if form.get("action") == "join":
        return problem_page(error, "rating/consent", ticked=form, **values)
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
                session, study, rater, step, 400, problem=str(error), field=error.field_name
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


def _step_page(
    session: RaterSession,
    study: Study,
    rater: RaterIdentity,
    step: Step,
    status: int = 200,
    **news: Any,
) -> Response:
    values = {"study": study, "rater": rater, "step": step, "no_answer": NO_ANSWER}
    # A rater must not leave, or be given their code, while their answers could still be lost.
    if isinstance(step, Finish) and step.answered and (wait := session.seconds_until_stored()):
        return page("rating/storing", status, seconds=wait, **values, **news)
    return page(_TEMPLATES[type(step)], status, is_warned=False, **values, **news)


class ActionOutcome(NamedTuple):
    step: Step
    notice: str = ""
    warning: str = ""


class IncompleteItemError(AnswerError):
    """The rater asked to leave an item that they have changed, and that cannot be saved yet."""


def act(session: RaterSession, form: Mapping[str, str], receipt: str) -> ActionOutcome:
    token, action = form.get("token", ""), form.get("action", "")
    group: Group = "screen_reader" if "screen_reader" in form else "sighted"
    match action:
        # Someone who has joined, as in another tab, cannot be told that nothing is stored.
        case "join" if "decline" in form:
            return ActionOutcome(session.leave())
        case "join":
            if not form.get("consent"):
                raise AnswerError("To take part, tick the box to say that you agree.", "consent")
            return ActionOutcome(session.join(group, form.get("source") == "prolific"))
        case "answer" if "go" in form:
            return _save_and_go(session, token, form, receipt)
        case "answer":
            return ActionOutcome(session.answer(token, form), receipt)
        case "skip":
            return ActionOutcome(session.skip(token, form.get("reason", "")), "Skipped.")
        case "revisit" | "unlock":
            return ActionOutcome(
                session.revisit(whole_number(form.get("go") or form.get("item", "")))
            )
        case "check":
            number = whole_number(form.get("check", ""))
            return ActionOutcome(session.answer_check(number, form.get("answer", "")), receipt)
        case "group":
            return ActionOutcome(session.change_group(group), "Changed.")
        case "finish":
            return ActionOutcome(session.finish_early())
        case "carry_on":
            return ActionOutcome(session.carry_on())
        case "leave":
            return ActionOutcome(session.leave())
        case "rejoin":
            return ActionOutcome(session.rejoin())
    raise AnswerError("The form cannot be read. Open the study's link again.")


def _save_and_go(
    session: RaterSession, token: str, form: Mapping[str, str], receipt: str
) -> ActionOutcome:
    """Back and Forward save a changed answer, or say that they could not."""
    number = whole_number(form["go"])
    if not session.is_changed(token, form):
        return ActionOutcome(session.revisit(number))
    try:
        return ActionOutcome(session.answer(token, form, then=number), receipt)
    except TooLateError:
        raise
    except AnswerError as error:
        # The page's script keeps a draft, and so always sends this.
        if not form.get("leave_unsaved"):
            advice = "Or press the same button again to leave this item unsaved."
            raise IncompleteItemError(f"{error}\n{advice}", error.field_name) from None
        left = session.task(token)
        warning = f"Your change to item {left.number} was not saved. {error}"
        return ActionOutcome(session.revisit(number), warning=warning if left.is_done else "")
