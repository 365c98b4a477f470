"""Building and starting the Gradio app."""

import logging
import signal
import time
from contextlib import suppress
from pathlib import Path

import gradio as gr
from starlette.routing import BaseRoute

from qacap.compare import Comparer
from qacap.errors import QacapError
from qacap.evaluation.results import read_results
from qacap.images import MAX_FILE_BYTES
from qacap.safety.policy import Policy
from qacap.study.handover import HandOver
from qacap.study.storage import Storage, StorageError
from qacap.study.store import JudgementStore
from qacap.ui.compare_actions import CompareActions
from qacap.ui.markup import STATIC
from qacap.ui.pages import build_pages
from qacap.ui.pairs import DEFAULT
from qacap.ui.safety_actions import SafetyActions
from qacap.ui.study.operator import Operator, choose_secret
from qacap.ui.study.routes import study_routes
from qacap.ui.uploads import CHECK_SECONDS, delete_old_uploads, upload_folder
from qacap.ui.views import Views
from qacap.ui.worker import Worker

MAX_WAITING_REQUESTS = 64

log = logging.getLogger(__name__)


def launch(
    host: str, port: int, database: Path, results_folder: Path, policy: Policy, hand_over: bool
) -> None:
    """Serve until interrupted or terminated. The models load behind the page."""
    results = read_results(results_folder)
    operator, storage = Operator(choose_secret(host, needed=hand_over)), Storage(database)
    views, worker, queue = Views(policy), Worker(), HandOver(storage)
    offered = queue if hand_over else None
    actions = CompareActions(views, worker, JudgementStore(database), hand_over=offered)
    routes = study_routes(storage, operator, worker, offered)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with upload_folder() as uploads, suppress(KeyboardInterrupt):
        pages = build_pages(actions, results, SafetyActions(views, worker))
        url = _start_server(pages, routes, host, port, database)
        log.info("qacap is at %s and keeps judgements in %s.", url, database)
        log.info("Rate the example study at %sstudy/example, or run one at %soperator.", url, url)
        worker.submit(lambda: _load_early(views.comparers[DEFAULT]))
        try:
            while True:
                time.sleep(CHECK_SECONDS)
                delete_old_uploads(uploads)
                views.forget_old()
                # Also when hand-over is off, since an earlier run may have left photos.
                with suppress(StorageError):
                    queue.forget_old()
        finally:
            worker.close()


def _start_server(
    app: gr.Blocks, routes: list[BaseRoute], host: str, port: int, database: Path
) -> str:
    app.queue(max_size=MAX_WAITING_REQUESTS)
    try:
        app.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            theme=_theme(),
            css_paths=STATIC / "style.css",
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            max_file_size=MAX_FILE_BYTES,
            blocked_paths=[f"{database.resolve()}{part}" for part in ("", "-wal", "-shm")],
            app_kwargs={"routes": routes},
        )
    except OSError:
        raise QacapError(f"Cannot listen on {host}:{port}. Try another --port or --host.") from None
    return str(app.local_url)


def _load_early(comparer: Comparer) -> None:
    try:
        comparer.load()
    except QacapError as error:
        # The page tries again, and shows the error, when a visitor asks for captions.
        log.error("%s", error)


def _theme() -> gr.Theme:
    """System fonts, since Gradio's default themes fetch theirs from Google."""
    return gr.themes.Base(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        body_text_color_subdued="*neutral_600",
        body_text_color_subdued_dark="*neutral_300",
        block_label_text_color="*neutral_700",
        block_label_text_color_dark="*neutral_200",
    )
