"""The operator's pages: the list of studies, and creating one."""

from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from qacap.errors import QacapError
from qacap.models.checkpoint import shipped_models
from qacap.photos.noise import KINDS
from qacap.study.creation import example
from qacap.study.design import StudySettings
from qacap.study.management.participation import list_progress
from qacap.study.protocol import DEFAULT, read_protocol, shipped_protocols
from qacap.ui.pages.operator.builds import MAX_UPLOAD_BYTES, StudyBuilds
from qacap.ui.pages.operator.forms import server_address
from qacap.ui.pages.operator.manage import ManagePages
from qacap.ui.pages.operator.research import ResearchPages
from qacap.ui.pages.operator.second_process import read_aside
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import MAX_FILES, Call, page, problem_page, redirect


def routes(services: Services) -> list[Route]:
    database, operator = services.database, services.operator
    builds = StudyBuilds(database, services.worker)

    def overview(call: Call) -> Response:
        # Read first: a study that is said to be ready must be in the list.
        build = builds.status
        studies = read_aside(database, list_progress)
        return page(
            "operator/studies",
            studies=studies,
            has_example=any(each.study.name.lower() == example.NAME for each in studies),
            address=server_address(call),
            build=build,
            has_hand_over=services.hand_over is not None,
            warning=database.warning,
        )

    def create(call: Call) -> Response:
        try:
            builds.start(call)
        except QacapError as error:
            return problem_page(error, "operator/new_study", **_form_values(call))
        return redirect(HOME)

    return [
        *operator.routes(),
        operator.route(HOME, overview),
        operator.route(
            f"{HOME}/new", lambda call: page("operator/new_study", **_form_values(call))
        ),
        operator.route(f"{HOME}/new", create, "POST", MAX_UPLOAD_BYTES),
        *ManagePages(database, builds).routes(operator),
        *ResearchPages(database).routes(operator),
    ]


def _form_values(call: Call) -> dict[str, Any]:
    """With what was sent, so that a browser that runs no script keeps it after a refusal."""
    defaults = StudySettings().model_dump(exclude_none=True) | {"protocol": DEFAULT}
    return {
        "protocols": {name: read_protocol(name).title for name in shipped_protocols()},
        "protocols_for_answers": shipped_protocols("questions"),
        "models": shipped_models(),
        "noises": KINDS,
        "sent": defaults | dict(call.query) | call.form,
        "ticked": call.ticked,
        "limits": f"{MAX_FILES:,} files and {MAX_UPLOAD_BYTES // 10**6:,} MB",
    }
