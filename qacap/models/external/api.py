"""An OpenAI-compatible chat endpoint as a captioner: `api:MODEL@URL`."""

import base64
import hashlib
import json
import logging
import os
import random
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError, SettingError
from qacap.models.external.chat_reply import caption_from_reply
from qacap.photos.stored_copies import as_jpeg

if TYPE_CHECKING:
    import httpx

DEFAULT_PROMPT = "Describe this image in one short sentence."
REQUESTS_AT_ONCE = 4
TRIES = 7
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
MAX_REPLY_BYTES = 20_000_000

_CONNECT_SECONDS, _REPLY_SECONDS = 10, 600
# An endpoint that has never answered is more likely mistyped than busy.
_TRIES_AT_FIRST_CONTACT = 2
# Not every endpoint takes these. One that is refused by name is left out from then on.
_OPTIONAL = {"logprobs": True, "temperature": 0, "max_tokens": 1024}
_BLOCKED = re.compile("content.?(?:filter|policy|management)", re.IGNORECASE)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FORM = "Write api:MODEL@URL, such as api:llava@http://localhost:11434/v1."
_ONE_THREAD_SAYS_IT = threading.Lock()

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoint:
    """A model's name at a server, and that server's address."""

    model: str
    url: str

    @classmethod
    def parse(cls, target: str) -> Self:
        """Read the text after `api:`. No message repeats it, since it might hold a key."""
        found = re.fullmatch(r"(.+?)@(https?://\S+)", target.strip(), re.IGNORECASE)
        if not found:
            raise SettingError(_FORM)
        try:
            parts = urlsplit(found[2])
            if not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise SettingError(f"The address has no valid host or port. {_FORM}") from None
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise SettingError(
                "The address is shown in tables, so it cannot hold a password or a query. "
                "Put the key in the environment variable QACAP_API_KEY."
            )
        return cls(found[1], found[2].rstrip("/").removesuffix("/chat/completions"))

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def key(self) -> str:
        """The key for this host, from the environment. OpenAI's goes to no other host."""
        names = [f"QACAP_API_KEY_{re.sub('[^A-Z0-9]', '_', self.host.upper())}", "QACAP_API_KEY"]
        usual = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        if self.url == usual.rstrip("/"):
            names.append("OPENAI_API_KEY")
        for name in names:
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise SettingError(f"{name} holds a character that no key has.")
                return key
        return ""


class ApiCaptioner(Captioner):
    """Sends each photo to one endpoint. Several threads may use it at once."""

    def __init__(self, name: str, endpoint: Endpoint, prompt: str | None = None) -> None:
        self.name, self._endpoint, self._prompt = name, endpoint, prompt or DEFAULT_PROMPT
        identity = json.dumps([endpoint.model, endpoint.url, self._prompt])
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()
        self._key, self._optional = endpoint.key(), dict(_OPTIONAL)
        self._has_answered, self._quiet_until = False, 0.0

    def describe(self, photo: Image.Image) -> Caption:
        with _ONE_THREAD_SAYS_IT:
            _say_where_photos_go(self._endpoint.url)
        picture = f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(photo)).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": self._prompt},
        ]
        request = {
            "model": self._endpoint.model,
            "messages": [{"role": "user", "content": content}],
        }
        while True:
            optional = dict(self._optional)
            status, body = self._post_patiently(request | optional)
            if status == 200:
                return self._caption(body)
            if status in (400, 403) and _BLOCKED.search(body):
                return Caption("", notice="No answer: the endpoint's content filter stopped it.")
            refused = [name for name in optional if name in body and status in (400, 403, 422)]
            if not refused:
                raise self._failure(f"answered {status}", body, _advice(status))
            for name in refused:
                self._optional.pop(name, None)

    def _caption(self, body: str) -> Caption:
        try:
            return caption_from_reply(json.loads(self._without_key(body)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("gave something other than a chat completion", body) from None

    def _post_patiently(self, request: dict[str, Any]) -> tuple[int, str]:
        """Try again while the endpoint is busy or out of reach, waiting twice as long each time."""
        import httpx

        attempt = 0
        while True:
            time.sleep(max(0, self._quiet_until - time.monotonic()))
            wait = FIRST_WAIT_SECONDS * 2**attempt * random.uniform(1, 1.25)
            attempt += 1
            try:
                response, body = self._post(request)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                if attempt >= (TRIES if self._has_answered else _TRIES_AT_FIRST_CONTACT):
                    cause = str(error) or type(error).__name__
                    raise self._failure("cannot be reached", cause) from None
            else:
                self._has_answered, status = True, response.status_code
                is_busy = status in (408, 429) or status >= 500
                if not is_busy or attempt >= TRIES or "insufficient_quota" in body:
                    return status, body
                asked = _seconds_to_wait(response.headers.get("Retry-After", ""))
                wait = wait if asked is None else asked
                if wait > LONGEST_WAIT_SECONDS:
                    raise self._failure(f"asks for a wait of {wait / 60:,.0f} minutes", body)
                log.info("%s answered %d. Trying again in %.0f s.", self.name, status, wait)
            # A rate limit is on all of the requests together, so every thread waits.
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _post(self, request: dict[str, Any]) -> tuple["httpx.Response", str]:
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        client, url = _client(self._endpoint), f"{self._endpoint.url}/chat/completions"
        with client.stream("POST", url, content=json.dumps(request), headers=headers) as response:
            body = bytearray()
            for part in response.iter_bytes():
                body += part
                if len(body) > MAX_REPLY_BYTES:
                    raise self._failure(f"sent over {MAX_REPLY_BYTES // 10**6} MB for one photo")
        return response, body.decode(errors="replace")

    def _failure(self, what: str, detail: str = "", advice: str = "") -> QacapError:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            detail = str(json.loads(detail)["error"]["message"])
        printable = "".join(each if each.isprintable() else " " for each in detail[:5000])
        detail = " ".join(self._without_key(printable).split())[:300]
        said = f" ({detail})" if detail else ""
        return QacapError(f"{self.name}: {self._endpoint.url} {what}{said}. {advice}".strip())

    def _without_key(self, text: str) -> str:
        """Some servers repeat what they were sent. A stand-in key such as "x" is no secret."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


@cache
def _client(endpoint: Endpoint) -> "httpx.Client":
    import httpx

    # A redirect, or a proxy for this machine, would send photos where the operator did not say.
    return httpx.Client(
        timeout=httpx.Timeout(_REPLY_SECONDS, connect=_CONNECT_SECONDS),
        follow_redirects=False,
        trust_env=endpoint.host not in _LOOPBACK,
    )


@cache  # so that it is said once
def _say_where_photos_go(url: str) -> None:
    if urlsplit(url).hostname in _LOOPBACK:
        log.warning("Photos are sent to %s, and leave this machine if it passes them on.", url)
    else:
        log.warning("Photos leave this machine: they are sent to %s.", url)


def _seconds_to_wait(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if re.fullmatch(r"\d+(?:\.\d+)?", retry_after):
        return float(retry_after)
    try:
        until = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    return max(0, (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _advice(status: int) -> str:
    if status in (401, 403):
        return "Set QACAP_API_KEY to a key for it."
    if status in (404, 405) or 300 <= status < 400:
        return "Check the model's name, and that the address is the final one and ends in /v1."
    return ""
