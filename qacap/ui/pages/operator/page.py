"""The operator's pages: the list of studies, creating one, and erasing a rater."""

from starlette.responses import Response
from starlette.routing import Route

from qacap.models.checkpoint import shipped_models
from qacap.photos.noise import KINDS
from qacap.study.catalogue import list_progress
from qacap.study.creation import example
from qacap.study.design import StudySettings
from qacap.study.protocol import DEFAULT, read_protocol, shipped_protocols
from qacap.study.rating.session import erase_rater
from qacap.ui.pages.operator.new_study import MAX_UPLOAD_BYTES, NewStudies
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import MAX_FILES, Call, page, redirect


def routes(services: Services) -> list[Route]:
    database, operator = services.database, services.operator
    new_studies = NewStudies(database, services.worker)

    def overview(call: Call, notice: str = "") -> Response:
        # Read first: a study that is said to be ready must be in the list.
        is_busy, status = new_studies.is_busy, new_studies.status
        studies = list_progress(database)
        return page(
            "operator/studies",
            studies=studies,
            has_example=any(each.study.name.lower() == example.NAME for each in studies),
            address=f"{call.request.url.scheme}://{call.request.url.netloc}",
            is_busy=is_busy,
            creation=status,
            has_hand_over=services.hand_over is not None,
            notice=notice,
            warning=services.storage_warning,
        )

    def form(_: Call) -> Response:
        return page(
            "operator/new_study",
            protocols={name: read_protocol(name).title for name in shipped_protocols()},
            default_protocol=DEFAULT,
            models=shipped_models(),
            noises=KINDS,
            defaults=StudySettings(),
            limits=f"{MAX_FILES:,} files and {MAX_UPLOAD_BYTES // 10**6:,} MB",
        )

    def create(call: Call) -> Response:
        new_studies.start(call)
        return redirect(HOME)

    def erase(call: Call) -> Response:
        done = erase_rater(database, call.path["name"], call.form.get("rater", ""))
        return overview(call, f"Erased the rater, with their answers to {done} of the items.")

    return [
        *operator.routes(),
        operator.route(HOME, overview),
        operator.route(f"{HOME}/new", form),
        operator.route(f"{HOME}/new", create, "POST", MAX_UPLOAD_BYTES),
        operator.route(f"{HOME}/studies/{{name}}/erase", erase, "POST"),
    ]
