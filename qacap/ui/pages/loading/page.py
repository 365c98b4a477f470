"""How far the models' first download has got, for the bar on the pages that wait for it."""

from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from qacap.models.downloads import running_download
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, route
from qacap.ui.shell.templating import render


def routes(services: Services) -> list[Route]:
    comparer = services.views.comparers[services.views.default_pair]

    def progress(_: Call) -> Response:
        """204 tells the page to stop asking: the models have loaded, or have failed to."""
        if download := running_download():
            return HTMLResponse(render("loading/bar", download=download))
        is_over = comparer.is_loaded or services.worker.is_idle
        return Response(status_code=204 if is_over else 200)

    return [route("/loading", progress)]
