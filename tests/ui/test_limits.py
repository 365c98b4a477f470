import pytest
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from qacap.errors import PhotoError
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.shell.limits import Limits
from qacap.ui.shell.uploads import uploaded_file

SECRET = "a secret for the tests"


@pytest.fixture
def app():
    async def pages(scope, receive, send):
        response = PlainTextResponse("ok")
        if rater := Request(scope).query_params.get("joins"):
            response.set_cookie("rater", rater)
        await response(scope, receive, send)

    return Limits(pages, Operator(SECRET).has_sent)


def post(app, path="/", megabytes=0, address="127.0.0.1", **headers):
    headers["Content-Length"] = str(megabytes * 10**6)
    return TestClient(app, client=(address, 1)).post(path, headers=headers)


def test_size_is_refused_from_the_headers_alone(app):
    assert post(app, "/gradio_api/upload", 50).text == "ok"
    assert post(app, "/gradio_api/upload", 51).text == "That is over the limit of 50 MB."
    assert post(app, "/gradio_api/upload", 51, Authorization=f"Bearer {SECRET}").text == "ok"
    assert post(app, "/gradio_api/queue/join", 3).status_code == 413
    assert TestClient(app).post("/", content=iter([b"x"])).status_code == 411


def test_each_address_is_limited_apart_even_that_of_a_proxy_on_this_machine(app):
    replies = [post(app, "/preview", 50) for _ in range(61)]
    assert [each.status_code for each in replies] == [200] * 60 + [429]
    assert "Try again in 30 minute(s)" in replies[-1].text
    assert post(app, "/preview", 50, address="192.0.2.2").text == "ok"


def test_made_up_addresses_and_cookies_gain_little_and_hold_up_no_rater(app, monkeypatch):
    monkeypatch.setattr("qacap.ui.shell.limits._REQUESTS.amount", 3)
    for rater in ("ann", "bob"):
        post(app, f"/study/s?joins={rater}")
    made_up = [post(app, "/study/s", Cookie=f"rater={n}").status_code for n in range(2)]
    assert made_up == [200, 429]
    others = [post(app, address=f"192.0.2.{n}").status_code for n in range(28)]
    assert others == [200] * 27 + [429]
    for rater in ("ann", "bob"):
        answers = [post(app, "/study/s", Cookie=f"a=b; rater={rater}") for _ in range(4)]
        assert [each.status_code for each in answers] == [200, 200, 200, 429]


def test_a_page_can_name_only_an_upload(tmp_path, monkeypatch):
    (uploads := tmp_path / "uploads").mkdir()
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(uploads))
    for file in (uploads / "mine.jpg", tmp_path / "other.jpg"):
        file.touch()
    assert uploaded_file({"path": str(uploads / "mine.jpg")}) == uploads / "mine.jpg"
    for path in (tmp_path / "other.jpg", uploads / ".." / "other.jpg", None, "\0"):
        with pytest.raises(PhotoError, match="not on the server"):
            uploaded_file({"path": path})
