"""What the running server lends to its pages, and the routes that the plain pages make of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.results import SHIPPED_RESULTS, Results
from qacap.feedback.handover import HandOver
from qacap.models.external.file import FileCaptioner
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.operator.sign_in import HOME, Operator
from qacap.ui.shell.assets import asset_routes
from qacap.ui.shell.limits import MAX_PHOTO_BYTES
from qacap.ui.shell.plain import Call, Handler, page, route
from qacap.ui.shell.registry import PAGES, PlainPage


@dataclass(frozen=True)
class Services:
    """The database, models and settings that every page is built from."""

    database: SqliteFile
    operator: Operator
    hand_over: HandOver | None = None
    views: Views = field(default_factory=Views)
    worker: Worker = field(default_factory=Worker)
    results: Sequence[Results] = ()
    max_photo_bytes: int = MAX_PHOTO_BYTES
    # Other apps' answers that the operator offers on the safety page, by name.
    ready_made: Mapping[str, FileCaptioner] = field(default_factory=dict)
    results_folder: Path = SHIPPED_RESULTS
    # A page adds what must run once a minute, such as forgetting old photos.
    housekeeping: list[Callable[[], object]] = field(default_factory=list)

    def results_route(self, path: str, handler: Handler) -> Route:
        """An operator's photos are private, and the names of their systems would unblind raters."""
        is_shipped = self.results_folder == SHIPPED_RESULTS
        return route(path, handler) if is_shipped else self.operator.route(path, handler)


def plain_routes(services: Services) -> list[BaseRoute]:
    """The routes of the registered plain pages, and of the scripts and styles that they load."""
    modules = (each.load() for each in PAGES if isinstance(each, PlainPage))
    routes = [*asset_routes(), *(each for module in modules for each in module.routes(services))]
    if services.database.lasts:
        return list(routes)
    # Raters' work would be lost, so no study is made or shown.
    refused = [("/study/{rest:path}", "GET"), ("/study/{rest:path}", "POST")]
    refused += [(f"{HOME}/new", "GET"), (f"{HOME}/new", "POST"), (f"{HOME}/failures/study", "POST")]
    return [*(route(path, _refuse_study, method) for path, method in refused), *routes]


def _refuse_study(_: Call) -> Response:
    problem = "This server has no lasting storage, so it runs no study."
    return page("shell/no_storage", 503, problem=problem)
