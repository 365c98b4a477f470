"""What the running server lends to its pages, and the routes that the plain pages make of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from starlette.routing import BaseRoute, Route

from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.results import SHIPPED_RESULTS, Results
from qacap.feedback.handover import HandOver
from qacap.models.external.file import FileCaptioner
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.shell.assets import asset_routes
from qacap.ui.shell.limits import MAX_PHOTO_BYTES
from qacap.ui.shell.plain import Handler, route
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
    pages = (page.load() for page in PAGES if isinstance(page, PlainPage))
    return [*asset_routes(), *(each for page in pages for each in page.routes(services))]
