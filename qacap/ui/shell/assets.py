"""Where the pages' templates, scripts and styles are, and how a browser gets the last two."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from qacap.files import short_hash

_UI = Path(__file__).parents[1]
# A file is named by its folder and its name: "compare/noise.js", "shell/table.html".
ROOTS = (_UI / "pages", _UI)


@cache
def _scripts() -> dict[str, Path]:
    found = (file for root in ROOTS for file in root.glob("*/*.js"))
    return {f"{file.parent.name}/{file.name}": file for file in found}


def script(name: str) -> str:
    """The source of a script, such as "compare/noise"."""
    return _scripts()[f"{name}.js"].read_text(encoding="utf-8")


@cache
def stylesheet() -> str:
    """The one stylesheet: the shell's rules, and then every page's `style.css`."""
    shared = ("shell/theme.css", "shell/gradio.css", "shell/style.css", "captioning/style.css")
    parts = [*(_UI / name for name in shared), *sorted(_UI.glob("pages/*/style.css"))]
    theme, *rules = (file.read_text(encoding="utf-8") for file in parts)
    # The wrapper matches always, and gives every rule the weight of an id, which beats Gradio's.
    return "\n".join([theme, ":root:not(#qacap) {", *rules, "}"])


def asset_routes() -> list[Route]:
    """Serve the stylesheet and the scripts, and nothing else from their folders."""

    async def send_styles(request: Request) -> Response:
        headers = {"ETag": f'"{short_hash(stylesheet())}"', "Cache-Control": "no-cache"}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(stylesheet(), headers=headers, media_type="text/css")

    async def send_script(request: Request) -> Response:
        file = _scripts().get(request.path_params["name"])
        return _script_response(file) if file else Response(status_code=404)

    plotly = str(files("plotly") / "package_data" / "plotly.min.js")
    return [
        Route("/page-assets/qacap.css", send_styles),
        Route("/page-assets/{name:path}", send_script),
        Route("/page-plotly.js", lambda _: _script_response(plotly)),
    ]


def _script_response(file: Path | str) -> Response:
    # Python would ask the Windows registry, which may call it plain text. Browsers refuse that.
    return FileResponse(file, media_type="text/javascript")
