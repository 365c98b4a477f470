"""Plain pages beside Gradio's: a handler is a function from a `Call` to a response."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from qacap.database.sqlite_file import UnavailableDatabaseError
from qacap.errors import QacapError
from qacap.study.catalogue import UnknownStudyError
from qacap.study.rating.fields import AnswerError
from qacap.ui.shell.limits import stated_length
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import form_in_memory

MAX_FORM_BYTES = 2_000_000
MAX_FILES = 2000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
# Our own, so that raters never wait for a thread that Gradio's visitors hold.
_threads = ThreadPoolExecutor(64, thread_name_prefix="qacap-page")


@dataclass(frozen=True)
class Call:
    request: Request
    fields: FormData

    @property
    def path(self) -> Mapping[str, str]:
        return self.request.path_params

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query_params

    @property
    def form(self) -> dict[str, str]:
        return {name: value for name, value in self.fields.items() if isinstance(value, str)}

    @property
    def is_secure(self) -> bool:
        return self.request.url.scheme == "https"

    def ticked(self, name: str) -> list[str]:
        return [each for each in self.fields.getlist(name) if isinstance(each, str)]

    def files(self, name: str) -> list[UploadFile]:
        sent = self.fields.getlist(name)
        return [each for each in sent if isinstance(each, UploadFile) and each.filename]


Handler = Callable[[Call], Response]
FormReader = Callable[[Request], AbstractAsyncContextManager[FormData]]
Guard = Callable[[Request], Response | None]


def route(
    path: str,
    handler: Handler,
    method: str = "GET",
    guard: Guard | None = None,
    max_bytes: int = MAX_FORM_BYTES,
    read: FormReader = lambda request: request.form(max_files=MAX_FILES),
) -> Route:
    """`guard` can refuse a request before its body is read."""

    async def endpoint(request: Request) -> Response:
        response = (guard and guard(request)) or await _handle(request, handler, max_bytes, read)
        response.headers.update(_HEADERS)
        return response

    return Route(path, endpoint, methods=[method])


def photo_route(path: str, handler: Handler, max_bytes: int) -> Route:
    """For a visitor's photo, of which nothing may reach the disk."""
    return route(path, handler, "POST", max_bytes=max_bytes, read=form_in_memory)


def page(template: str, status: int = 200, **values: Any) -> Response:
    values = {"notice": "", "problem": "", "field": ""} | values
    return HTMLResponse(render(template, **values), status)


def problem_page(error: QacapError, template: str = "shell/problem", **values: Any) -> Response:
    """A refusal. The page's script shows only its message, so the form stays as it was filled."""
    status = {UnknownStudyError: 404, UnavailableDatabaseError: 503}.get(type(error), 400)
    field = error.field_name if isinstance(error, AnswerError) else ""
    return page(template, status, **{"problem": str(error), "field": field} | values)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


def picture(jpeg: bytes | None) -> Response:
    return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")


def whole_number(text: str) -> int:
    """A count or id from a form or address. Anything else is 0, which matches nothing."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0


async def _handle(request: Request, handler: Handler, max_bytes: int, read: FormReader) -> Response:
    if (length := stated_length(request)) is None:
        return page("shell/problem", 411, problem="The request must state its length.")
    if length > max_bytes:
        return page(
            "shell/problem", 413, problem=f"That is over the limit of {max_bytes // 10**6} MB."
        )
    try:
        async with read(request) as fields:
            call = Call(request, fields)
            return await asyncio.get_running_loop().run_in_executor(_threads, handler, call)
    except QacapError as error:
        return problem_page(error)
    except HTTPException as error:
        return page("shell/problem", 400, problem=f"The form cannot be read. {error.detail}")
    except OSError as error:
        return page("shell/problem", 503, problem=f"The server says: {error.strerror}.")
    except ClientDisconnect:
        return Response(status_code=400)
