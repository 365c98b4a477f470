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
from collections.abc import Iterable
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
from qacap.models.external.chat_reply import (
    BROKEN_OFF,
    FILTERED,
    TOO_LONG,
    caption_from_reply,
    may_change,
)
from qacap.models.external.short_answer import prompt_for, short_answer
from qacap.photos.opening import as_jpeg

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
_TRIES_IF_BROKEN_OFF = 3
# Not every endpoint takes these settings. One that is refused is left out from then on.
_SETTINGS = {"logprobs": True, "temperature": 0, "max_tokens": 1024}
_REFUSAL_OF = {
    "logprobs": "log.?prob",
    "temperature": "temperature",
    "max_tokens": r"max\w*_tokens|context.(?:length|size|window)|max_model_len",
}
# A model that reasons can spend the usual limit before it answers.
_TOKENS_FOR_REASONING = 8192
_BLOCKED = re.compile(
    'content.?(?:filter|policy|management)|moderation|flagged|prohibited.content|"refusal"',
    re.IGNORECASE,
)
_SHARED_KEY = "QACAP_API_KEY"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FORM = "Write api:MODEL@URL, such as api:llava@http://localhost:11434/v1."
_ONE_THREAD_SAYS_IT = threading.Lock()

# One Python program may load several endpoints, one after another.
_host_of_shared_key: dict[str, str] = {}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoint:
    """A model's name at a server, and that server's address."""

    model: str
    url: str
    query: str = ""  # Azure's ?api-version=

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
        address, query = found[2].partition("?")[0], f"?{parts.query}" if parts.query else ""
        is_version = re.fullmatch(
            r"api-version=(?:[\d.-]{1,11})?(?:preview|v1|latest)?", parts.query
        )
        if "@" in parts.netloc or parts.fragment or (query and not is_version):
            raise SettingError(
                "The address is shown in tables, so it cannot hold a password, or any query but "
                f"Azure's api-version. Put the key in the environment variable {_SHARED_KEY}."
            )
        return cls(found[1], address.rstrip("/").removesuffix("/chat/completions"), query)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def key(self) -> tuple[str, str]:
        """The environment variable that holds this host's key, and the key, which may be empty."""
        names = [_key_variable(self.host), _SHARED_KEY]
        usual = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        if self.url == usual.rstrip("/"):
            names.append("OPENAI_API_KEY")
        for name in names:
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise SettingError(f"{name} holds a character that no key has.")
                return name, key
        return names[0], ""


def check_keys(endpoints: Iterable[Endpoint]) -> None:
    """Refuse to send the key that names no host to more than one."""
    hosts = set()
    for endpoint in endpoints:
        variable, key = endpoint.key()
        if variable == _SHARED_KEY:
            hosts |= {endpoint.host, _host_of_shared_key.get(key, endpoint.host)}
    if len(hosts) > 1:
        variables = " and ".join(map(_key_variable, sorted(hosts)))
        raise SettingError(
            f"{_SHARED_KEY} goes to one host only, and {len(hosts)} are named. Unset it, and set "
            f"{variables}, each to its own host's key if it needs one."
        )


class ApiCaptioner(Captioner):
    """Sends each photo to one endpoint. Several threads may use it at once."""

    def __init__(self, name: str, endpoint: Endpoint, prompt: str | None = None) -> None:
        self.name, self._endpoint, self._prompt = name, endpoint, prompt or DEFAULT_PROMPT
        identity = json.dumps([endpoint.model, endpoint.url + endpoint.query, self._prompt])
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()
        check_keys([endpoint])
        variable, self._key = endpoint.key()
        if variable == _SHARED_KEY:
            _host_of_shared_key[self._key] = endpoint.host
        self._settings, self._refused = dict(_SETTINGS), set[str]()
        self._has_answered, self._quiet_until = False, 0.0

    def describe(self, photo: Image.Image) -> Caption:
        return self.reply_to(self._prompt, as_jpeg(photo))

    def answer(self, photo: Image.Image, question: str) -> Caption:
        """A refusal is the model's way to decline. A reply that was cut off is not."""
        reply = self.reply_to(prompt_for(question), as_jpeg(photo))
        return reply if may_change(reply) else short_answer(reply)

    def reply_to(self, prompt: str, jpeg: bytes | None) -> Caption:
        """The model's whole answer to any prompt, with or without a photo."""
        content: list[dict[str, Any]] = [{"type": "text", "text": prompt}]
        if jpeg is not None:
            with _ONE_THREAD_SAYS_IT:
                _say_where_photos_go(self._endpoint.url)
            picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
            content.insert(0, {"type": "image_url", "image_url": {"url": picture}})
        asked = {"model": self._endpoint.model, "messages": [{"role": "user", "content": content}]}
        breaks = 0
        while True:
            request = asked | {k: v for k, v in self._settings.items() if k not in self._refused}
            status, body = self._post_patiently(request)
            if refused := _refused_settings(request, status, body):
                self._refused.update(refused)
                continue
            caption = self._caption(status, body)
            if caption is TOO_LONG and request.get("max_tokens") == _SETTINGS["max_tokens"]:
                self._settings["max_tokens"] = _TOKENS_FOR_REASONING
            elif caption is not BROKEN_OFF or (breaks := breaks + 1) == _TRIES_IF_BROKEN_OFF:
                return caption

    def _caption(self, status: int, body: str) -> Caption:
        if status in (400, 403, 422) and _BLOCKED.search(body):
            return FILTERED
        if status != 200:
            raise self._failure(f"answered {status}", body, _advice(status, self._endpoint))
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
                status, body, retry_after = self._post(request)
                if status == 500 and attempt == 2 and self._fails_on_logprobs(request):
                    body = "It fails when it is asked for logprobs."
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                if attempt >= (TRIES if self._has_answered else _TRIES_AT_FIRST_CONTACT):
                    cause = str(error) or type(error).__name__
                    raise self._failure("cannot be reached", cause) from None
            else:
                self._has_answered = True
                is_busy = status in (408, 429) or status >= 500
                is_final = "insufficient_quota" in body or _refused_settings(request, status, body)
                if not is_busy or is_final or attempt >= TRIES:
                    return status, body
                asked = _seconds_to_wait(retry_after)
                wait = wait if asked is None else asked
                if wait > LONGEST_WAIT_SECONDS:
                    raise self._failure(f"asks for a wait of {wait / 60:,.0f} minutes", body)
                log.info("%s answered %d. Trying again in %.0f s.", self.name, status, wait)
            # A rate limit is on all of the requests together, so every thread waits.
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _fails_on_logprobs(self, request: dict[str, Any]) -> bool:
        """Some servers crash on them without saying why. One that has just recovered takes both."""
        plain = {name: value for name, value in request.items() if name != "logprobs"}
        return plain != request and self._post(plain)[0] == 200 and self._post(request)[0] == 500

    def _post(self, request: dict[str, Any]) -> tuple[int, str, str]:
        """The reply's status, its body and its Retry-After header."""
        endpoint, headers = self._endpoint, {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
            headers |= {"api-key": self._key} if endpoint.query else {}  # where Azure looks
        client, url = _client(endpoint), f"{endpoint.url}/chat/completions{endpoint.query}"
        with client.stream("POST", url, content=json.dumps(request), headers=headers) as response:
            content = bytearray()
            for part in response.iter_bytes():
                content += part
                if len(content) > MAX_REPLY_BYTES:
                    raise self._failure(f"sent over {MAX_REPLY_BYTES // 10**6} MB for one photo")
        status, body = response.status_code, content.decode(errors="replace")
        # OpenRouter sends 200 before its model has answered, and any later error in the body.
        if status == 200 and (error := _error_in(body)):
            code = str(error.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 400
        return status, body, response.headers.get("Retry-After", "")

    def _failure(self, what: str, detail: str = "", advice: str = "") -> QacapError:
        detail = str(_error_in(detail).get("message", detail))
        # Some servers quote the request, with the photo in it.
        detail = re.sub(r"base64,[\w+/=\\]*|[A-Za-z\d+/]{100,}=*", "[photo]", detail)
        printable = "".join(each if each.isprintable() else " " for each in detail[:5000])
        detail = " ".join(self._without_key(printable).split())[:300]
        said = f" ({detail})" if detail and "\ufffd" not in detail else ""
        return QacapError(f"{self.name}: {self._endpoint.url} {what}{said}. {advice}".strip())

    def _without_key(self, text: str) -> str:
        """Some servers repeat what they were sent. A stand-in key such as "x" is no secret."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _key_variable(host: str) -> str:
    return f"{_SHARED_KEY}_{re.sub('[^A-Z0-9]', '_', host.upper())}"


def _error_in(body: str) -> dict[str, Any]:
    """The error that a reply holds, if any. Gemini puts it in a list, and Ollama's is text."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        reply = json.loads(body)
        if error := (reply[0] if isinstance(reply, list) else reply)["error"]:
            return error if isinstance(error, dict) else {"message": error}
    return {}


def _refused_settings(request: dict[str, Any], status: int, body: str) -> list[str]:
    if status not in (400, 403, 422, 500, 501) or _BLOCKED.search(body):
        return []
    named = (name for name, words in _REFUSAL_OF.items() if re.search(words, body, re.IGNORECASE))
    return [name for name in named if name in request]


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


def _advice(status: int, endpoint: Endpoint) -> str:
    if status in (401, 403):
        return f"Set {endpoint.key()[0]} to a key for it."
    if status in (404, 405) or 300 <= status < 400:
        return "Check the model's name, and that the address is the final one and ends in /v1."
    return ""
