"""The pages on which the operator plans a study, rehearses it, and adds scores or a judge."""

import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError, SettingError
from qacap.study import Progress
from qacap.study.catalogue import find_study, study_names
from qacap.study.protocol import shipped_protocols
from qacap.study.snapshot import read_records
from qacap.ui.pages.operator.forms import collected_warnings, read_settings
from qacap.ui.pages.operator.second_process import read_aside
from qacap.ui.pages.operator.sign_in import HOME, Operator
from qacap.ui.shell.plain import Call, page, problem_page, redirect

# A form must not be able to name an address to which photos and a key are sent.
JUDGE_VARIABLE = "QACAP_JUDGE"
_STUDY = f"{HOME}/studies/{{name}}"


class ResearchPages:
    def __init__(self, database: SqliteFile) -> None:
        self._database = database
        self._busy = threading.Lock()
        # The study that a model is at work on, and the latest news of each study's work.
        self._at_work, self._news = "", dict[str, str]()

    def routes(self, operator: Operator) -> list[Route]:
        return [
            operator.route(f"{HOME}/plan", lambda call: page("operator/plan", **self._form(call))),
            operator.route(f"{HOME}/plan", self._plan, "POST"),
            operator.route(f"{_STUDY}/tools", self._tools),
            operator.route(f"{_STUDY}/judge", self._judge, "POST"),
            operator.route(f"{_STUDY}/photo-match", self._photo_match, "POST"),
        ]

    def _form(self, call: Call) -> dict[str, Any]:
        with self._database.reading() as db:
            studies = study_names(db)
        return {
            "sent": call.form,
            "protocols": shipped_protocols(),
            "studies": studies,
            "plan": None,
        }

    def _plan(self, call: Call) -> Response:
        # Here, so that the statistics do not slow the app's start.
        from qacap.study.planning import PlanRequest, plan_study

        protocol, pilot = call.form.get("protocol") or None, call.form.get("pilot")
        try:
            if protocol and protocol not in shipped_protocols():
                raise SettingError("Choose the protocol from the list.")
            request = read_settings(PlanRequest, call, "Not planned")
            plan = read_aside(
                self._database,
                lambda db: plan_study(
                    request, protocol, read_records(db, pilot) if pilot else None
                ),
            )
        except QacapError as error:
            return problem_page(error, "operator/plan", **self._form(call))
        return page("operator/plan", 200, **self._form(call) | {"plan": plan})

    def _tools(self, call: Call) -> Response:
        with self._database.reading() as db:
            study = find_study(db, call.path["name"])
        return page(
            "operator/tools",
            study=study,
            judge=os.environ.get(JUDGE_VARIABLE),
            is_running=self._at_work == study.name,
            news=self._news.get(study.name, ""),
        )

    def _judge(self, call: Call) -> Response:
        from qacap.study.judging import judge_study

        if not (model := os.environ.get(JUDGE_VARIABLE)):
            raise SettingError(f"Start qacap with a model in {JUDGE_VARIABLE}.")
        return self._start(
            call, lambda name, tell: judge_study(self._database, name, model, None, tell)
        )

    def _photo_match(self, call: Call) -> Response:
        from qacap.study.added_scores import add_photo_match

        return self._start(call, partial(add_photo_match, self._database))

    def _start(self, call: Call, work: Callable[[str, Progress], str]) -> Response:
        with self._database.reading() as db:
            name = find_study(db, call.path["name"]).name
        if not self._busy.acquire(blocking=False):
            raise QacapError(f"A model is at work on {self._at_work}. Try again when it is done.")
        self._at_work, self._news[name] = name, "Starting."
        threading.Thread(target=self._finish, args=(name, work), daemon=True).start()
        return redirect(f"{HOME}/studies/{name}/tools")

    def _finish(self, name: str, work: Callable[[str, Progress], str]) -> None:
        def tell(stage: str, done: int, total: int) -> None:
            # In quarters, since a screen reader speaks every change.
            self._news[name] = f"{stage}: {4 * done // total * 25}% done."

        outcome, warnings = "Error: it stopped. The server's log says why.", list[str]()
        try:
            with collected_warnings(warnings):
                outcome = work(name, tell)
        except QacapError as error:
            outcome = f"Error: {error}"
        finally:
            self._news[name], self._at_work = " ".join([outcome, *warnings]), ""
            self._busy.release()
