"""The operator's secret, and the guard on every route that needs it."""

import logging
import os
import re
import secrets
import threading
from collections.abc import Mapping
from urllib.parse import urlencode

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from qacap.errors import SettingError
from qacap.ui.shell.plain import MAX_FORM_BYTES, Call, Handler, page, redirect, route

HOME = "/operator"
MIN_SECRET_LENGTH = 16
SIGN_IN_HOURS = 12
_COOKIE = "qacap_operator"
_SIGN_IN = f"{HOME}/sign-in"
# Two slashes would name another site.
_OWN_ADDRESS = r"/\w[\w./-]*(\?\S*)?"

log = logging.getLogger(__name__)


def choose_secret(host: str, needed: bool) -> tuple[str | None, bool]:
    """Return the secret, and whether it was made up for this run and so has to be printed.

    A server that listens for other machines makes none up, because its log gets around.
    """
    if secret := os.environ.get("QACAP_SECRET"):
        return secret, False
    if host in ("127.0.0.1", "localhost", "::1"):
        secret = secrets.token_urlsafe(MIN_SECRET_LENGTH)
        log.info("The operator's secret for this run is %s (QACAP_SECRET sets your own).", secret)
        return secret, True
    if needed:
        raise SettingError("Set QACAP_SECRET, or nobody can sign in to answer handed-over photos.")
    log.warning("The operator's pages are locked until you set QACAP_SECRET.")
    return None, False


class Operator:
    """With no secret, every guarded route is locked."""

    def __init__(self, secret: str | None) -> None:
        if secret is not None and len(secret.strip()) < MIN_SECRET_LENGTH:
            raise SettingError(f"QACAP_SECRET needs at least {MIN_SECRET_LENGTH} characters.")
        self._secret = secret and secret.strip()
        self._signed_in: TTLCache[str | None, bool] = TTLCache(
            maxsize=100, ttl=SIGN_IN_HOURS * 3600
        )
        self._lock = threading.Lock()

    def route(
        self, path: str, handler: Handler, method: str = "GET", max_bytes: int = MAX_FORM_BYTES
    ) -> Route:
        return route(path, handler, method, self._refuse, max_bytes)

    def routes(self) -> list[Route]:
        return [
            route(_SIGN_IN, self._follow_link),
            route(_SIGN_IN, lambda call: self._sign_in(call, call.form), "POST"),
            self.route(f"{HOME}/sign-out", self._sign_out, "POST"),
        ]

    def sign_in_link(self, server: str, then: str) -> str:
        """An address that signs in whoever opens it, and then shows the page at `then`."""
        query = urlencode({"then": then, "secret": self._secret}, safe="/")
        return f"{server.rstrip('/')}{_SIGN_IN}?{query}"

    def has_sent(self, request: Request) -> bool:
        """Whether a request comes from the operator."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_secret(given):
            return True
        with self._lock:
            return _is_from_our_page(request) and request.cookies.get(_COOKIE) in self._signed_in

    def _refuse(self, request: Request) -> Response | None:
        if self.has_sent(request):
            return None
        if request.method == "GET":
            return self._sign_in_page(401, f"{request.url.path}?{request.url.query}".rstrip("?"))
        return self._sign_in_page(401, HOME, "You are signed out. Sign in again in another tab.")

    def _is_secret(self, given: str) -> bool:
        return bool(self._secret) and secrets.compare_digest(
            given.strip().encode(), str(self._secret).encode()
        )

    def _sign_in_page(self, status: int, then: str, problem: str = "") -> Response:
        locked = not self._secret
        return page(
            "operator/sign_in", status, locked=locked, then=then, problem=problem, field="secret"
        )

    def _follow_link(self, call: Call) -> Response:
        if "secret" in call.query:
            return self._sign_in(call, call.query)
        return self._sign_in_page(200, HOME)

    def _sign_in(self, call: Call, given: Mapping[str, str]) -> Response:
        then = given.get("then", "")
        then = then if re.fullmatch(_OWN_ADDRESS, then) else HOME
        if not self._is_secret(given.get("secret", "")):
            return self._sign_in_page(401, then, "That is not the secret.")
        token = secrets.token_urlsafe(32)
        with self._lock:
            self._signed_in[token] = True
        response = redirect(then)
        response.set_cookie(_COOKIE, token, secure=call.is_secure, httponly=True, samesite="strict")
        return response

    def _sign_out(self, call: Call) -> Response:
        with self._lock:
            self._signed_in.pop(call.request.cookies.get(_COOKIE), None)
        return redirect(_SIGN_IN)


def _is_from_our_page(request: Request) -> bool:
    """Gradio lets other origins send cookies and read the reply, so they must be told apart."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    # Over plain HTTP, browsers say only this.
    own = f"//{request.headers.get('host')}"
    return request.headers.get("origin", own).endswith(own)
