"""Telling who a rater is, so that one person is never counted as two, nor two as one."""

import secrets
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from starlette.responses import Response

from qacap.errors import QacapError
from qacap.study.catalogue import Study
from qacap.ui.shell.plain import Call

_COOKIE = "qacap_rater"
_COOKIE_SECONDS = 180 * 24 * 3600


class RaterIdentity(NamedTuple):
    id: str
    source: Literal["prolific", "link", "cookie", "new"]


def address_of(study: Study) -> str:
    """Browsers match a cookie's path letter for letter, so a study has only this one address."""
    return f"/study/{study.name}"


def identity_in_link(call: Call) -> RaterIdentity:
    """From Prolific's link or the researcher's own, else the cookie, else made up."""
    query = {name.lower(): value.strip() for name, value in call.query.items()}
    if "{{" in (query.get("prolific_pid") or query.get("rater", "")):
        raise QacapError("This link still has Prolific's placeholder in it. Open it from Prolific.")
    if given := query.get("prolific_pid"):
        return RaterIdentity(given, "prolific")
    if given := query.get("rater"):
        return RaterIdentity(given, "link")
    return _remembered(call) or RaterIdentity(secrets.token_hex(8), "new")


def identity_in_form(call: Call) -> RaterIdentity:
    """Each tab of the consent page makes up its own ID, and the first to start wins."""
    given = call.form.get("rater", "")
    if call.form.get("source") == "new":
        return _remembered(call) or RaterIdentity(given, "new")
    return RaterIdentity(given, "prolific" if call.form.get("source") == "prolific" else "link")


def remember(response: Response, call: Call, study: Study, rater: str) -> None:
    response.set_cookie(
        _COOKIE,
        quote(rater, safe=""),
        max_age=_COOKIE_SECONDS,
        path=address_of(study),
        secure=call.is_secure,
        httponly=True,
    )


def forget(response: Response, study: Study) -> None:
    response.delete_cookie(_COOKIE, path=address_of(study))


def _remembered(call: Call) -> RaterIdentity | None:
    given = unquote(call.request.cookies.get(_COOKIE, ""))
    return RaterIdentity(given, "cookie") if given else None
