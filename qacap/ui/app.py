"""Building and starting the app."""

import logging
import os
import signal
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import BaseRoute

from qacap.compare import Comparer
from qacap.database.sqlite_file import UnavailableDatabaseError, open_for_serving
from qacap.errors import QacapError
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.feedback.handover import HandOver
from qacap.models.external.file import FileCaptioner
from qacap.photos.opening import MAX_FILE_BYTES
from qacap.safety.policy import Policy
from qacap.ui.captioning.pairs import with_own_pair
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.gradio_app import ShellMiddleware, build_gradio_app
from qacap.ui.pages.operator.sign_in import HOME, Operator, choose_secret
from qacap.ui.services import Services, plain_routes
from qacap.ui.shell.gradio_parts import theme
from qacap.ui.shell.limits import Limits
from qacap.ui.shell.uploads import CHECK_SECONDS, delete_old_uploads, private_temporary_files

_MAX_QUEUED_EVENTS = 64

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
        results = read_results(self.results_folder)
        secret, is_made_up = choose_secret(self.host, needed=self.hand_over)
        operator = Operator(secret)
        views, worker = Views(self.policy, with_own_pair(self.models)), Worker()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with (
            # First, because opening a storage folder stops the server that is using it.
            self._reserve_port() as reserved,
            private_temporary_files() as uploads,
            open_for_serving(
                self.database_file,
                self.storage_folder,
                self.storage_lag_seconds,
                disk_lasts="SPACE_ID" not in os.environ,
            ) as database,
            suppress(KeyboardInterrupt),
        ):
            queue = HandOver(database)
            services = Services(
                database,
                operator,
                queue if self.hand_over else None,
                views,
                worker,
                results,
                ready_made=self.ready_made,
                results_folder=self.results_folder,
            )
            app, routes = build_gradio_app(services), plain_routes(services)
            reserved.close()
            url = self._start(app, routes, services)
            news = [f"qacap is at {url} and keeps judgements in {database.kept_in}."]
            if is_made_up:
                then = HOME if self.results_folder == SHIPPED_RESULTS else "/results"
                news.append(f"This link signs you in: {operator.sign_in_link(url, then)}")
            log.info("\n".join(filter(None, [*news, database.warning])))
            worker.submit(lambda: _load_early(views.comparers[views.default_pair]))
            try:
                while True:
                    delete_old_uploads(uploads)
                    views.forget_old()
                    for chore in services.housekeeping:
                        chore()
                    # Also when hand-over is off, since an earlier run may have left photos.
                    with suppress(UnavailableDatabaseError):
                        queue.forget_old()
                    time.sleep(CHECK_SECONDS)
            finally:
                worker.close()

    def _reserve_port(self) -> socket.socket:
        """Bind the port without listening, so that nobody takes this server for ready."""
        reserved = socket.socket(socket.AF_INET6 if ":" in self.host else socket.AF_INET)
        try:
            # On Unix the option lets us follow a server that has just stopped. Left on, it would
            # let a second one bind too. On Windows it would take the port from a running one.
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            reserved.bind((self.host.strip("[]"), self.port))
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
        except OSError:
            reserved.close()
            raise self._cannot_listen() from None
        return reserved

    def _cannot_listen(self) -> QacapError:
        address = f"{self.host}:{self.port}"
        return QacapError(f"Cannot listen on {address}. Try another --port or --host.")

    def _start(self, app: gr.Blocks, routes: list[BaseRoute], services: Services) -> str:
        is_operator, database = services.operator.has_sent, services.database
        middleware = [Middleware(Limits, is_operator), Middleware(ShellMiddleware, is_operator)]
        app.queue(max_size=_MAX_QUEUED_EVENTS)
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
                max_file_size=MAX_FILE_BYTES,
                blocked_paths=[
                    *(f"{database.path.resolve()}{part}" for part in ("", "-wal", "-shm")),
                    *([str(self.storage_folder.resolve())] if self.storage_folder else []),
                ],
                app_kwargs={"routes": routes, "middleware": middleware},
            )
        except OSError:
            raise self._cannot_listen() from None
        return str(app.local_url)


def _load_early(comparer: Comparer) -> None:
    try:
        comparer.load_for_questions()
    except QacapError as error:
        # The page tries again, and shows the error, when a visitor asks for captions.
        log.error("%s", error)
