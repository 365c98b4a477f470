"""What each of a rater's forms does."""

from collections.abc import Mapping
from typing import NamedTuple

from qacap.study.protocol import Group
from qacap.study.rating.answer_form import TooLateError
from qacap.study.rating.fields import AnswerError
from qacap.study.rating.session import RaterSession
from qacap.study.rating.steps import Step
from qacap.ui.shell.plain import whole_number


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
