"""Quick refusals of requests that are too large or too many."""

from dataclasses import dataclass

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from qacap.photos.opening import MAX_FILE_BYTES

_MEGABYTE = 10**6
_MAX_MESSAGE_BYTES = 2 * _MEGABYTE
_UPLOADS = ("/gradio_api/upload", "/preview", "/safety/describe", "/safety/answers")
# Its uploads need the secret, and have a limit of their own.
_NEW_STUDY = "/operator/new"
# Above what a room of fifty raters, or a folder of 500 phone photos, sends from one address.
_REQUESTS = RateLimitItemPerMinute(1500)
_MEGABYTES = RateLimitItemPerMinute(3000, 30)


@dataclass(frozen=True)
class Exposure:
    """Whether other machines can reach the server."""

    is_public: bool

    @classmethod
    def of(cls, host: str) -> "Exposure":
        return cls(host not in ("127.0.0.1", "localhost", "::1"))

    @property
    def max_photo_bytes(self) -> int:
        return 50 * _MEGABYTE if self.is_public else MAX_FILE_BYTES


class Limits:
    """Middleware that reads only headers. Addresses are held in memory, for a window's length."""

    def __init__(self, app: ASGIApp, exposure: Exposure) -> None:
        self._app, self._exposure = app, exposure
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sends_data = scope["type"] == "http" and scope["method"] not in ("GET", "HEAD", "OPTIONS")
        refusal = self._refusal(scope) if sends_data and scope["path"] != _NEW_STUDY else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # The server holds a client to the length that it declares.
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal():
            return PlainTextResponse("The request must state its length.", 411)
        most = self._exposure.max_photo_bytes if scope["path"] in _UPLOADS else _MAX_MESSAGE_BYTES
        if int(length) > most + _MEGABYTE // 100:  # room for the form around a file
            return PlainTextResponse(f"That is over the limit of {most // _MEGABYTE} MB.", 413)
        address = (scope.get("client") or [""])[0]
        for limit, cost in ((_REQUESTS, 1), (_MEGABYTES, round(int(length) / _MEGABYTE))):
            if (
                self._exposure.is_public
                and cost
                and not self._limiter.hit(limit, address, cost=cost)
            ):
                wait = limit.get_expiry()
                text = f"Too much has come from your address. Try again in {wait // 60} minute(s)."
                return PlainTextResponse(text, 429, {"Retry-After": str(wait)})
        return None
