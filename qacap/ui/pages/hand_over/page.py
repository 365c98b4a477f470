"""The asker's page, and the reviewer's."""

from starlette.responses import Response
from starlette.routing import Route

from qacap.feedback.handover import KEEP_HOURS, HandOver
from qacap.ui.pages.operator.sign_in import HOME
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, page, picture, route, whole_number

_QUEUE = f"{HOME}/hand-over"


def routes(services: Services) -> list[Route]:
    # Also when hand-over is off, since an earlier run may have left photos and answers.
    queue, operator = HandOver(services.database), services.operator

    def status(call: Call) -> Response:
        asked = queue.find(call.path["token"])
        return page("hand_over/ask", 200 if asked else 404, asked=asked, hours=KEEP_HOURS)

    def withdraw(call: Call) -> Response:
        queue.withdraw(call.path["token"])
        return page("hand_over/ask", asked=None, hours=KEEP_HOURS, notice="Erased.")

    def review(_: Call, notice: str = "") -> Response:
        return page("hand_over/review", waiting=queue.waiting(), notice=notice)

    def answer(call: Call) -> Response:
        queue.answer(whole_number(call.form.get("id", "")), call.form.get("answer", ""))
        return review(call, "Sent. The photo is erased.")

    def photo(call: Call) -> Response:
        return picture(queue.picture(whole_number(call.path["id"])))

    for_askers = [route("/ask/{token}", status), route("/ask/{token}", withdraw, "POST")]
    for_helpers = [
        operator.route(_QUEUE, review),
        operator.route(_QUEUE, answer, "POST"),
        operator.route(f"{_QUEUE}/{{id}}/photo", photo),
    ]
    return for_askers + for_helpers if services.hand_over else for_askers
