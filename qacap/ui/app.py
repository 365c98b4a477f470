"""Building and starting the app."""

import logging
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import BaseRoute

from qacap.compare import Comparer
from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError, open_for_serving
from qacap.errors import QacapError
from qacap.evaluation.results import read_results
from qacap.feedback.handover import HandOver
from qacap.models.external.file import FileCaptioner
from qacap.safety.policy import Policy
from qacap.ui.captioning.pairs import with_own_pair
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.gradio_app import build_gradio_app
from qacap.ui.pages.operator.sign_in import Operator, choose_secret
from qacap.ui.plain_routes import plain_routes
from qacap.ui.port import cannot_listen, reserve_port
from qacap.ui.services import Services
from qacap.ui.shell.gradio_document import ShellMiddleware
from qacap.ui.shell.limits import Exposure, Limits
from qacap.ui.shell.markup import theme
from qacap.ui.shell.uploads import CHECK_SECONDS, delete_old_uploads, upload_folder

MAX_WAITING_REQUESTS = 64
_NOT_KEPT = (
    "No storage folder is set. If this server's disk is wiped when it restarts, as a Space's is, "
    "every judgement and study will be lost. Set QACAP_STORAGE to a folder that lasts."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Server:
    """The web app, with everything that `qacap serve` was asked for."""

    host: str
    port: int
    database_file: Path
    storage_folder: Path | None
    results_folder: Path
    models: Sequence[str]
    policy: Policy
    hand_over: bool
    storage_lag_seconds: float
    ready_made: Mapping[str, FileCaptioner]

    def run(self) -> None:
        """Serve until interrupted or terminated. The models load behind the page."""
        results, exposure = read_results(self.results_folder), Exposure.of(self.host)
        operator = Operator(choose_secret(exposure.is_public, needed=self.hand_over))
        warning = _NOT_KEPT if exposure.is_public and not self.storage_folder else ""
        views, worker = Views(self.policy, with_own_pair(self.models)), Worker()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with (
            # First, because opening a storage folder stops the server that is using it.
            reserve_port(self.host, self.port) as reserved,
            open_for_serving(
                self.database_file, self.storage_folder, self.storage_lag_seconds
            ) as database,
            upload_folder() as uploads,
            suppress(KeyboardInterrupt),
        ):
            queue, warning = HandOver(database), warning or database.warning
            services = Services(
                database,
                operator,
                queue if self.hand_over else None,
                views,
                worker,
                results,
                exposure.max_photo_bytes,
                warning,
                self.ready_made,
                results_folder=self.results_folder,
                is_public=exposure.is_public,
            )
            app, routes = build_gradio_app(services), plain_routes(services)
            reserved.close()
            url = self._start(app, routes, database, exposure)
            kept_in = self.storage_folder or self.database_file
            log.info("qacap is at %s and keeps judgements in %s.", url, kept_in)
            if warning:
                log.warning(warning)
            worker.submit(lambda: _load_early(views.comparers[views.default_pair]))
            try:
                while True:
                    time.sleep(CHECK_SECONDS)
                    delete_old_uploads(uploads)
                    views.forget_old()
                    for chore in services.housekeeping:
                        chore()
                    # Also when hand-over is off, since an earlier run may have left photos.
                    with suppress(UnavailableDatabaseError):
                        queue.forget_old()
            finally:
                worker.close()

    def _start(
        self, app: gr.Blocks, routes: list[BaseRoute], database: SqliteFile, exposure: Exposure
    ) -> str:
        middleware = [Middleware(Limits, exposure), Middleware(ShellMiddleware)]
        app.queue(max_size=MAX_WAITING_REQUESTS)
        try:
            app.launch(
                server_name=self.host,
                server_port=self.port,
                prevent_thread_lock=True,
                quiet=True,
                theme=theme(),
                footer_links=[],
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                mcp_server=False,
                max_file_size=exposure.max_photo_bytes,
                blocked_paths=[
                    *(f"{database.path.resolve()}{part}" for part in ("", "-wal", "-shm")),
                    *([str(self.storage_folder.resolve())] if self.storage_folder else []),
                ],
                app_kwargs={"routes": routes, "middleware": middleware},
            )
        except OSError:
            raise cannot_listen(self.host, self.port) from None
        return str(app.local_url)


def _load_early(comparer: Comparer) -> None:
    try:
        comparer.load()
    except QacapError as error:
        # The page tries again, and shows the error, when a visitor asks for captions.
        log.error("%s", error)
