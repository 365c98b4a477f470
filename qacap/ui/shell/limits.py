"""Quick refusals of requests that are too large or too many.

They hold on any address, since a proxy or a tunnel can open even 127.0.0.1 to the world.
"""

from collections.abc import Callable

from cachetools import TTLCache
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MEGABYTE = 10**6
MAX_PHOTO_BYTES = 50 * _MEGABYTE
_MAX_MESSAGE_BYTES = 2 * _MEGABYTE
_UPLOADS = ("/gradio_api/upload", "/preview", "/safety/describe", "/safety/answers")
# It refuses all but the operator before it reads a body, and says how to sign in.
_NEW_STUDY = "/operator/new"
_STUDIES = "/study/"
# Above what a room of visitors, or a folder of 500 phone photos, sends from one address.
_REQUESTS = RateLimitItemPerMinute(1500)
_MEGABYTES = RateLimitItemPerMinute(3000, 30)
# Through a tunnel a client can state any address, so all of them together have a limit too.
_ALL_ADDRESSES_TIMES = 10


class Limits:
    """Middleware that reads only headers. Addresses are held in memory, for a window's length.

    Any number of raters may share an address, so each who has joined is counted apart.
    """

    def __init__(self, app: ASGIApp, is_operator: Callable[[Request], bool]) -> None:
        self._app, self._is_operator = app, is_operator
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        # The cookies that studies gave out lately. One that a client made up is not among them.
        self._raters: TTLCache[str, bool] = TTLCache(100_000, 3600)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def noting_raters(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                for cookie in Headers(raw=message["headers"]).getlist("set-cookie"):
                    self._raters[cookie.partition(";")[0]] = True
            await send(message)

        app = self._refusal(Request(scope)) or self._app
        await app(scope, receive, noting_raters if scope["path"].startswith(_STUDIES) else send)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        is_reading = request.method in ("GET", "HEAD", "OPTIONS")
        if is_reading or path == _NEW_STUDY or self._is_operator(request):
            return None
        if (length := stated_length(request)) is None:
            return PlainTextResponse("The request must state its length.", 411)
        most = MAX_PHOTO_BYTES if path in _UPLOADS else _MAX_MESSAGE_BYTES
        if length > most + _MEGABYTE // 100:  # room for the form around a file
            return PlainTextResponse(f"That is over the limit of {most // _MEGABYTE} MB.", 413)
        cookies = map(str.strip, request.headers.get("cookie", "").split(";"))
        rater = path.startswith(_STUDIES) and next((c for c in cookies if c in self._raters), "")
        sender = rater or (request.client.host if request.client else "")
        for limit, cost in ((_REQUESTS, 1), (_MEGABYTES, round(length / _MEGABYTE))):
            if not cost:
                continue
            if not self._limiter.hit(limit, "sender", sender, cost=cost):
                return _too_much("has come from your address", limit)
            shared = RateLimitItemPerMinute(_ALL_ADDRESSES_TIMES * limit.amount, limit.multiples)
            if not rater and not self._limiter.hit(shared, "all", cost=cost):
                return _too_much("has been sent to this server", limit)
        return None


def _too_much(what: str, limit: RateLimitItem) -> Response:
    wait = limit.get_expiry()
    text = f"Too much {what}. Try again in {wait // 60} minute(s)."
    return PlainTextResponse(text, 429, {"Retry-After": str(wait)})


def stated_length(request: Request) -> int | None:
    """The server holds a client to the length that it states. None if it states none."""
    length = request.headers.get("content-length", "0")
    is_stated = length.isdecimal() and "transfer-encoding" not in request.headers
    return int(length) if is_stated else None
