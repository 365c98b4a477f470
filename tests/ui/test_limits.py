import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from qacap.errors import PhotoError
from qacap.ui.shell.limits import Exposure, Limits
from qacap.ui.shell.uploads import uploaded_file


def post(app, path="/", megabytes=0, address="192.0.2.1"):
    headers = {"Content-Length": str(megabytes * 10**6)}
    return TestClient(app, client=(address, 1)).post(path, headers=headers)


@pytest.mark.parametrize(("host", "most"), [("0.0.0.0", 50), ("127.0.0.1", 400)])
def test_size_is_refused_from_the_headers_alone(host, most):
    app = Limits(PlainTextResponse("ok"), Exposure.of(host))
    assert post(app, "/gradio_api/upload", most).text == "ok"
    assert post(app, "/preview", most + 1).text == f"That is over the limit of {most} MB."
    assert post(app, "/gradio_api/queue/join", 3).status_code == 413
    assert TestClient(app).post("/", content=iter([b"x"])).status_code == 411


def test_a_public_server_limits_each_address_apart(monkeypatch):
    app = Limits(PlainTextResponse("ok"), Exposure.of("0.0.0.0"))
    replies = [post(app, "/preview", 50) for _ in range(61)]
    assert [each.status_code for each in replies] == [200] * 60 + [429]
    assert "Try again in 30 minute(s)" in replies[-1].text
    assert post(app, "/preview", 50, address="192.0.2.2").text == "ok"
    monkeypatch.setattr("qacap.ui.shell.limits._REQUESTS.amount", 2)
    assert [post(app, address="192.0.2.3").status_code for _ in range(3)] == [200, 200, 429]


def test_a_page_can_name_only_an_upload(tmp_path, monkeypatch):
    (uploads := tmp_path / "uploads").mkdir()
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(uploads))
    for file in (uploads / "mine.jpg", tmp_path / "other.jpg"):
        file.touch()
    assert uploaded_file({"path": str(uploads / "mine.jpg")}) == uploads / "mine.jpg"
    for path in (tmp_path / "other.jpg", uploads / ".." / "other.jpg", None, "\0"):
        with pytest.raises(PhotoError, match="not on the server"):
            uploaded_file({"path": path})
