"""The first start's progress bar, fed by the hub's own library from a stand-in for the hub."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from playwright.sync_api import expect

HALF = 20_000_000


@pytest.fixture
def stalling_hub():
    """Every model has one file. Half of it is sent, and the rest when `resume` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.start(2 * HALF)

        def do_GET(self):
            if self.path.startswith("/api/"):
                file = {"type": "file", "path": "model.safetensors", "size": 2 * HALF, "oid": "1"}
                about = {"id": "a/b", "sha": "0" * 40, "siblings": [{"rfilename": file["path"]}]}
                body = json.dumps([file] if "/tree/" in self.path else about).encode()
                self.start(len(body))
                self.wfile.write(body)
                return
            self.start(2 * HALF)
            self.wfile.write(bytes(HALF))
            hub.resume.wait()
            self.wfile.write(bytes(HALF))

        def start(self, length):
            self.send_response(200)
            headers = {"Content-Length": length, "ETag": '"1"', "X-Repo-Commit": "0" * 40}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.resume, hub.url = Event(), f"http://127.0.0.1:{hub.server_port}"
        Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.resume.set()
        hub.shutdown()


def test_the_examples_answer_while_a_bar_shows_the_download(
    stalling_hub, start_app, visit, tmp_path
):
    hub = {"HF_ENDPOINT": stalling_hub.url, "HF_HUB_CACHE": str(tmp_path / "hub")}
    hub |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DOWNLOAD_TIMEOUT": "600", "NO_PROXY": "127.0.0.1"}
    with start_app(tmp_path, **hub) as server:
        page = visit(server)
        bar = page.get_by_role("progressbar", name="The first start downloads the models")
        expect(bar).to_have_attribute("max", str(2 * HALF))
        assert 0 < bar.evaluate("bar => bar.value") <= HALF
        page.get_by_role("button", name="Cat", exact=True).click()
        expect(page.locator("#compare-status")).to_contain_text("Captions ready")
        stalling_hub.resume.set()
        expect(bar).to_have_count(0)
