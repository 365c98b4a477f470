import base64
import io
import json
import logging
import shutil
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from math import log
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from PIL import Image

import qacap
from qacap.cli import main
from qacap.models.external import api
from qacap.models.loading import check_model, load_captioner
from qacap.models.runtime.tensor_cache import cache_folder
from qacap.safety.policy import DEFAULT_POLICY
from qacap.ui.captioning.pairs import with_own_pair
from qacap.ui.captioning.views import Views
from tests.support.chat_server import completion, serve_chat

KEY = "sk-0123456789abcdef"
PHOTO = Image.new("RGB", (40, 30), "red")


@pytest.fixture
def chat(monkeypatch):
    for name in ("QACAP_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    shutil.rmtree(cache_folder() / "captions", ignore_errors=True)
    api._say_where_photos_go.cache_clear()
    with serve_chat() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The seconds slept, on a clock that moves only by sleeping."""
    slept = []
    clock = SimpleNamespace(monotonic=lambda: sum(slept), sleep=lambda s: s and slept.append(s))
    monkeypatch.setattr(api, "time", clock)
    return slept


def describe(chat):
    return load_captioner(f"api:llava@{chat.url}").describe(PHOTO)


def test_the_photo_and_the_prompt_are_sent_and_log_probabilities_become_confidences(chat):
    pieces = [(b"A", 0.9), (b" caf\xc3", 0.5), (b"\xa9", 0.5), (b".", 0.1), (b"", 1)]
    tokens = [{"token": "?" * len(b), "bytes": list(b), "logprob": log(p)} for b, p in pieces]
    chat.queued = [completion("A café.", {"content": tokens})]
    caption = describe(chat)
    assert [(word.text, round(word.confidence, 3)) for word in caption.words] == [
        ("A", 0.9),
        ("café.", 0.25),
    ]
    (request,) = chat.requests
    picture, prompt = request["messages"][0]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2])))
    assert (request["model"], prompt["text"], sent.size) == ("llava", api.DEFAULT_PROMPT, (40, 30))


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (completion(None, refusal="No."), ""),
        (completion("  \n"), ""),
        (completion("I'm sorry, but I can't assist with that request."), ""),
        ((400, {"error": {"code": "content_policy_violation"}}, {}), ""),
        (
            completion("I can't help name her but I see a hat."),
            "I can't help name her but I see a hat.",
        ),
        (completion("<think>Hm.</think>\nA\ncat."), "A cat."),
        (completion([{"type": "text", "text": "A cat."}], {"content": None}), "A cat."),
    ],
)
def test_a_refusal_or_an_empty_reply_is_no_answer(chat, reply, text):
    chat.queued = [reply]
    caption = describe(chat)
    assert (caption.text, caption.confidence, bool(caption.notice)) == (text, None, not text)


def test_it_waits_as_asked_and_otherwise_twice_as_long_each_time(chat, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    chat.queued = [(503, {}, {}), (500, {}, {})]
    chat.queued += [(429, {}, {"Retry-After": "17"}), (429, {}, {"Retry-After": date})]
    assert describe(chat).text == "A cat on a table."
    first, second, asked, until = waits
    assert (1 <= first <= 1.25, 2 <= second <= 2.5, 100 < until <= 200) == (True, True, True)
    assert asked == pytest.approx(17)


@pytest.mark.parametrize(
    ("reply", "requests", "cause"),
    [
        ((503, {}, {}), api.TRIES, "answered 503"),
        ((429, {}, {"Retry-After": "86400"}), 1, "wait of 1,440 minutes"),
        ((401, {"error": {"message": f"Bad key {KEY}"}}, {}), 1, r"Bad key \[key\].*QACAP_API_KEY"),
        ((307, {}, {"Location": "/elsewhere"}), 1, "answered 307"),
        ((200, {"choices": []}, {}), 1, "other than a chat completion"),
    ],
)
def test_a_failing_endpoint_is_named_without_the_key(
    chat, waits, monkeypatch, reply, requests, cause
):
    monkeypatch.setenv("QACAP_API_KEY", KEY)
    chat.answer = lambda request: reply
    with pytest.raises(qacap.QacapError, match=cause) as failure:
        describe(chat)
    assert (len(chat.requests), KEY in str(failure.value)) == (requests, False)


def test_a_server_that_has_stopped_is_reported_soon(waits):
    with serve_chat() as chat:
        pass
    with pytest.raises(qacap.QacapError, match="cannot be reached"):
        describe(chat)
    assert len(waits) == 1


def test_a_parameter_that_the_endpoint_refuses_is_left_out_from_then_on(chat):
    chat.queued = [(400, {"error": {"message": "Unsupported parameter: 'logprobs'"}}, {})]
    captioner = load_captioner(f"api:llava@{chat.url}")
    assert captioner.describe(PHOTO).text == captioner.describe(PHOTO).text
    assert ["logprobs" in request for request in chat.requests] == [True, False, False]


def test_a_key_goes_only_where_it_was_meant_to(chat, monkeypatch):
    for name, value in [
        ("OPENAI_API_KEY", "first"),
        ("OPENAI_BASE_URL", chat.url),
        ("QACAP_API_KEY", "second\n"),
        ("QACAP_API_KEY_127_0_0_1", "third"),
    ]:
        monkeypatch.setenv(name, value)
        describe(chat)
    assert chat.authorizations == [None, "Bearer first", "Bearer second", "Bearer third"]


@pytest.mark.parametrize(
    "model",
    [
        "api:llava",
        "api:m@ftp://host.invalid/v1",
        "api:m@http://host.invalid:port/v1",
        f"api:m@http://me:{KEY}@host.invalid/v1",
        f"api:m@http://host.invalid/v1?key={KEY}",
    ],
)
def test_a_wrong_address_is_refused_before_any_request_and_not_repeated(model):
    with pytest.raises(qacap.QacapError) as refusal:
        check_model(model)
    assert KEY not in str(refusal.value)


def test_commands_send_several_requests_at_once_and_share_what_they_paid_for(
    chat, captioned_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("QACAP_API_KEY", KEY)
    monkeypatch.setattr(logging.getLogger("qacap"), "handlers", [])
    together = threading.Barrier(api.REQUESTS_AT_ONCE, timeout=60)

    def answer(request):
        if len(chat.requests) <= together.parties:
            together.wait()
        return completion(f"A cat. {request['messages'][0]['content'][1]['text']}")

    def run(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    chat.answer, model = answer, f"api:llava@{chat.url}"
    quick = "--without confidence --without match --without reading --limit 4"
    first = run(
        f"evaluate --model big={model} --data {captioned_folder} {quick} --output {tmp_path}"
    )
    assert (len(chat.requests), first.stderr.count("leave this machine")) == (4, 1)
    kept = [*tmp_path.rglob("*.json*"), *(cache_folder() / "captions").iterdir()]
    assert not any(KEY in text for text in [first.output, *(f.read_text("utf-8") for f in kept)])

    photo = captioned_folder / "val" / "Coffee.png"
    assert json.loads(run(f"caption {photo} --model {model} --json").stdout)["model"] == model
    assert len(chat.requests) == 4
    assert "A cat. Briefly." in run(f"caption {photo} --model {model} --prompt Briefly.").stdout
    run(f"caption {photo} --model {model} --no-cache")
    assert len(chat.requests) == 6


def test_a_study_does_not_pay_again_for_what_evaluate_has(chat, tmp_path):
    PHOTO.save(tmp_path / "red.png")
    model, without = f"api:llava@{chat.url}", ["confidence", "match", "reading"]
    qacap.evaluate(model, tmp_path, noise=["none", "dark"], without=without)
    assert len(chat.requests) == 2
    line = f"study create paid --images {tmp_path} --model big={model} --noise dark"
    line += f" --protocol harm --db {tmp_path / 'study.db'}"
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert (result.exit_code, len(chat.requests)) == (0, 2), result.output


def test_the_pages_say_where_a_photo_goes_and_take_no_address_from_a_visitor(chat):
    views = Views(DEFAULT_POLICY, with_own_pair([f"big=api:llava@{chat.url}", "aoanet"]))
    assert "Your photo is sent on to 127.0.0.1" in views.pairs[views.default_pair].about
    with pytest.raises(qacap.QacapError, match="Choose a model from: big, aoanet"):
        views.captioner(f"api:other@{chat.url}")
    assert chat.requests == []
