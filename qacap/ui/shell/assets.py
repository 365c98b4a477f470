"""Where the pages' templates, scripts and styles are, and how a browser gets the last two."""

from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_UI = Path(__file__).parents[1]
# A file is named by its folder and its name: "compare/noise.js", "shell/table.html".
ROOTS = (_UI / "pages", _UI)


@cache
def _assets() -> dict[str, Path]:
    files = (file for root in ROOTS for kind in ("js", "css") for file in root.glob(f"*/*.{kind}"))
    return {f"{file.parent.name}/{file.name}": file for file in files}


def script(name: str) -> str:
    """The source of a script, such as "compare/noise"."""
    return _assets()[f"{name}.js"].read_text(encoding="utf-8")


def asset_routes() -> list[Route]:
    """Serve each script and stylesheet, and nothing else from their folders."""

    async def send(request: Request) -> Response:
        file = _assets().get(request.path_params["name"])
        return FileResponse(file) if file else Response(status_code=404)

    return [Route("/page-assets/{name:path}", send)]
