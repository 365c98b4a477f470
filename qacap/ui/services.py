"""What the running server lends to its pages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qacap.database.sqlite_file import SqliteFile
from qacap.evaluation.results import SHIPPED_RESULTS, Results
from qacap.feedback.handover import HandOver
from qacap.models.external.file import FileCaptioner
from qacap.photos.opening import MAX_FILE_BYTES
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.operator.sign_in import Operator


@dataclass(frozen=True)
class Services:
    """The database, models and settings that every page is built from."""

    database: SqliteFile
    operator: Operator
    hand_over: HandOver | None = None
    views: Views = field(default_factory=Views)
    worker: Worker = field(default_factory=Worker)
    results: Sequence[Results] = ()
    max_photo_bytes: int = MAX_FILE_BYTES
    storage_warning: str = ""
    # Other apps' answers that the operator offers on the safety page, by name.
    ready_made: Mapping[str, FileCaptioner] = field(default_factory=dict)
    results_folder: Path = SHIPPED_RESULTS
    is_public: bool = False  # whether other machines can reach the server
    # A page adds what must run once a minute, such as forgetting old photos.
    housekeeping: list[Callable[[], object]] = field(default_factory=list)
