"""The page on which the operator controls one study, and its raters and their payment."""

from collections.abc import Callable
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from qacap.database.sqlite_file import SqliteFile
from qacap.models.checkpoint import shipped_models
from qacap.study.management import control, prolific
from qacap.study.management.participation import study_progress
from qacap.study.management.roster import (
    FoundRater,
    erase_rater,
    exclude_rater,
    include_rater,
    look_up_rater,
    renew_link,
    roster,
    roster_table,
)
from qacap.study.snapshot import read_records
from qacap.study.wording import counted
from qacap.ui.pages.operator.builds import MAX_UPLOAD_BYTES, StudyBuilds
from qacap.ui.pages.operator.forms import attachment, server_address, uploaded
from qacap.ui.pages.operator.second_process import read_aside
from qacap.ui.pages.operator.sign_in import HOME, Operator
from qacap.ui.shell.plain import Call, page, redirect

_STUDY = f"{HOME}/studies/{{name}}"
_MAX_SUBMISSIONS_BYTES = 20_000_000
# Given the study's name and the request, an action does its work and says what it did.
_Action = Callable[[str, Call], str]


class ManagePages:
    def __init__(self, database: SqliteFile, builds: StudyBuilds) -> None:
        self._database = database
        self._builds = builds

    def routes(self, operator: Operator) -> list[Route]:
        submissions = partial(self._act, self._submissions)
        return [
            operator.route(f"{_STUDY}/manage", self._show),
            operator.route(f"{_STUDY}/approve.txt", self._payment_file),
            operator.route(f"{_STUDY}/review.csv", self._payment_file),
            operator.route(f"{_STUDY}/confirm-erase", self._confirm_erase, "POST"),
            operator.route(f"{_STUDY}/confirm-delete-ids", self._confirm_delete_ids, "POST"),
            operator.route(f"{_STUDY}/confirm-delete", self._confirm_delete, "POST"),
            operator.route(f"{_STUDY}/delete", self._delete, "POST"),
            operator.route(f"{_STUDY}/find", self._find, "POST"),
            operator.route(f"{_STUDY}/extend", self._extend, "POST", MAX_UPLOAD_BYTES),
            operator.route(f"{_STUDY}/submissions", submissions, "POST", _MAX_SUBMISSIONS_BYTES),
            *(
                operator.route(f"{_STUDY}/{name}", partial(self._act, action), "POST")
                for name, action in self._actions().items()
            ),
        ]

    def _actions(self) -> dict[str, _Action]:
        database = self._database
        return {
            **{name: partial(self._set_state, name) for name in control.ACTIONS},
            "quota": lambda study, call: control.set_quota(
                database, study, call.form.get("raters_per_item", "")
            ),
            "exclude": lambda study, call: exclude_rater(
                database, study, call.form.get("rater", ""), call.form.get("reason", "")
            ),
            "include": lambda study, call: include_rater(
                database, study, call.form.get("rater", "")
            ),
            "erase": self._erase,
            "link": self._renew_link,
            "codes": lambda study, call: control.set_codes(
                database, study, call.form.get("completion_code"), call.form.get("no_consent_code")
            ),
            "delete-ids": lambda study, _: prolific.delete_raw_ids(database, study),
        }

    def _act(self, action: _Action, call: Call) -> Response:
        return self._show(call, action(call.path["name"], call))

    def _show(self, call: Call, outcome: str = "", only: FoundRater | None = None) -> Response:
        name, address = call.path["name"], server_address(call)
        return read_aside(self._database, _manage_page, name, address, outcome, only)

    def _find(self, call: Call) -> Response:
        found = look_up_rater(self._database, call.path["name"], call.form.get("rater", ""))
        return self._show(call, f"That is rater {found.hash}. The list shows only them.", found)

    def _renew_link(self, study: str, call: Call) -> str:
        link = renew_link(self._database, study, call.form.get("rater", ""))
        return f"Their old key no longer works. Send them this link: {server_address(call)}{link}"

    def _confirm_delete(self, call: Call) -> Response:
        judgements = control.count_judgements(self._database, call.path["name"])
        return page(
            "operator/confirm",
            name=call.path["name"],
            question=f"Delete the study {call.path['name']}?",
            effect=f"This erases its photos, its captions and {counted(judgements, 'judgement')}.",
            action="delete",
            rater="",
            button="Delete for good",
        )

    def _delete(self, call: Call) -> Response:
        control.delete_study(self._database, call.path["name"], with_answers=True)
        self._builds.forget(call.path["name"])
        return redirect(HOME)

    def _set_state(self, action: str, study: str, _: Call) -> str:
        return control.set_state(self._database, study, control.ACTIONS[action])

    def _extend(self, call: Call) -> Response:
        self._builds.start(call, existing=call.path["name"])
        return redirect(HOME)

    def _confirm_erase(self, call: Call) -> Response:
        study = call.path["name"]
        found = look_up_rater(self._database, study, call.form.get("rater", ""))
        return page(
            "operator/confirm",
            name=study,
            question=f"Erase rater {found.hash}?",
            effect=f"This erases their answers to {counted(found.done, 'item')} and any Prolific "
            "ID, and they cannot join again. To keep the answers, exclude the rater instead.",
            action="erase",
            rater=found.hash,
            button="Erase for good",
        )

    def _erase(self, study: str, call: Call) -> str:
        done = erase_rater(self._database, study, call.form.get("rater", ""))
        return f"Erased the rater, with their answers to {done} of the items."

    def _confirm_delete_ids(self, call: Call) -> Response:
        return page(
            "operator/confirm",
            name=call.path["name"],
            question="Delete the Prolific IDs?",
            effect="The lists to approve and to review will be empty, so pay everyone first. The "
            "answers are kept.",
            action="delete-ids",
            rater="",
            button="Delete for good",
        )

    def _submissions(self, study: str, call: Call) -> str:
        with uploaded(call, "submissions", "Choose Prolific's export.") as file:
            return prolific.apply_submissions(self._database, study, file)

    def _payment_file(self, call: Call) -> Response:
        file = call.request.url.path.rpartition("/")[2]
        return read_aside(self._database, _payment_list, call.path["name"], file)


def _manage_page(
    database: SqliteFile, name: str, address: str, outcome: str, only: FoundRater | None
) -> Response:
    records = read_records(database, name)
    everyone = roster(records)
    raters = roster(records, only) if only else everyone
    return page(
        "operator/manage",
        study=records.study,
        outcome=outcome,
        state_meaning=control.STATES[records.study.state],
        progress=study_progress(records),
        raters=raters,
        is_everyone=only is None,
        roster=roster_table(raters, prolific.prolific_ids(database, records.study)),
        payment=prolific.payment_lists(database, records.study, everyone),
        systems=[each.name for each in records.systems],
        models=[each.name for each in records.systems if each.name in shipped_models()],
        address=address,
    )


def _payment_list(database: SqliteFile, name: str, file: str) -> Response:
    records = read_records(database, name, with_answers=False)
    lists = prolific.payment_lists(database, records.study, roster(records))
    content = lists.approval_text() if file.endswith(".txt") else lists.review_csv()
    return attachment(f"{records.study.name}-{file}", content)
