"""The addresses of studies, of their operator and of hand-over."""

from starlette.routing import BaseRoute

from qacap.database.sqlite_file import SqliteFile
from qacap.feedback.handover import HandOver
from qacap.ui.plain.hand_over import hand_over_routes
from qacap.ui.plain.new_study import NewStudies
from qacap.ui.plain.operator import Operator
from qacap.ui.plain.rating import RatingPages
from qacap.ui.plain.report import report_routes
from qacap.ui.plain.studies import studies_routes
from qacap.ui.plain.web import assets
from qacap.ui.worker import Worker


def study_routes(
    database: SqliteFile,
    operator: Operator,
    worker: Worker,
    hand_over: HandOver | None,
    warning: str = "",
) -> list[BaseRoute]:
    return [
        *RatingPages(database).routes(),
        assets(),
        *operator.routes(),
        *studies_routes(
            database, operator, NewStudies(database, worker), hand_over is not None, warning
        ),
        *report_routes(database, operator),
        *(hand_over_routes(hand_over, operator) if hand_over else []),
    ]
