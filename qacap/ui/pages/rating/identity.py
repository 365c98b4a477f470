"""Telling who a rater is, so that one person is never counted as two, nor two as one.

An ID says who a rater is, and may be guessed. Their key shows that it is they who ask.
"""

import secrets
from typing import NamedTuple
from urllib.parse import quote, unquote

from starlette.responses import Response

from qacap.errors import QacapError
from qacap.study.catalogue import Study, new_key
from qacap.ui.shell.plain import Call

_RATER_COOKIE = "qacap_rater"
_COOKIE_SECONDS = 180 * 24 * 3600


class RaterIdentity(NamedTuple):
    id: str
    key: str
    source: str
    """Where the ID came from: "prolific", "link", "cookie" or "new"."""


def identity_in_link(call: Call, study: Study) -> RaterIdentity:
    """From Prolific's link or the researcher's own, else the cookie, else made up."""
    query = {name.lower(): value.strip() for name, value in call.query.items()}
    if any("{{" in query.get(name, "") for name in ("prolific_pid", "rater", "session_id")):
        raise QacapError("This link still has Prolific's placeholder in it. Open it from Prolific.")
    submission = ""
    if rater := query.get("prolific_pid"):
        # Only this participant and the researcher know it, and it is the same in every browser.
        source, submission = "prolific", query.get("session_id", "")
    elif rater := query.get("rater"):
        source = "link"
    elif rater := _cookie(call, _RATER_COOKIE):
        source = "cookie"
    else:
        rater, source = secrets.token_hex(8), "new"
    key = query.get("key") or _cookie(call, _key_cookie(study, rater)) or submission or new_key()
    return RaterIdentity(rater, key, source)


def identity_in_form(call: Call, study: Study) -> RaterIdentity:
    """Each tab of the consent page makes up its own ID and key, and the first to start wins."""
    rater, source = call.form.get("rater", ""), call.form.get("source", "link")
    if source == "new":
        rater = _cookie(call, _RATER_COOKIE) or rater
    sent, kept = call.form.get("key", "").strip(), _cookie(call, _key_cookie(study, rater))
    is_newcomers_form = "source" in call.form
    key = (kept or sent) if is_newcomers_form else (sent or kept)
    return RaterIdentity(rater, key or new_key(), source)


def remember(response: Response, call: Call, study: Study, rater: RaterIdentity) -> None:
    for name, value in ((_RATER_COOKIE, rater.id), (_key_cookie(study, rater.id), rater.key)):
        response.set_cookie(
            name,
            quote(value, safe=""),
            max_age=_COOKIE_SECONDS,
            path=study.address,
            secure=call.is_secure,
            httponly=True,
        )


def forget(response: Response, call: Call, study: Study) -> None:
    for name in (_RATER_COOKIE, _key_cookie(study, _cookie(call, _RATER_COOKIE))):
        response.delete_cookie(name, path=study.address)


def _key_cookie(study: Study, rater: str) -> str:
    """One for each rater, so that two who take turns at one browser both keep their places."""
    return f"qacap_key_{study.rater_hash(rater)}"


def _cookie(call: Call, name: str) -> str:
    return unquote(call.request.cookies.get(name, ""))
