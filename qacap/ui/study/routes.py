"""Every address that is served beside Gradio's pages."""

from starlette.routing import BaseRoute

from qacap.study.handover import HandOver
from qacap.study.storage import Storage
from qacap.ui.study.hand_over import hand_over_routes
from qacap.ui.study.new_study import NewStudies
from qacap.ui.study.operator import Operator
from qacap.ui.study.rating import RatingPages
from qacap.ui.study.report import report_routes
from qacap.ui.study.studies import studies_routes
from qacap.ui.study.web import assets
from qacap.ui.worker import Worker


def study_routes(
    storage: Storage, operator: Operator, worker: Worker, hand_over: HandOver | None
) -> list[BaseRoute]:
    return [
        *RatingPages(storage).routes(),
        assets(),
        *operator.routes(),
        *studies_routes(storage, operator, NewStudies(storage, worker), hand_over is not None),
        *report_routes(storage, operator),
        *(hand_over_routes(hand_over, operator) if hand_over else []),
    ]
