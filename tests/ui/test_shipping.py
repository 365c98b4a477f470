"""qacap as people get it: a wheel, and the Space that the wheel builds."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from threading import Thread

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect
from sqlite_utils import Database

ROOT = Path(__file__).parents[2]
SECRET = "a secret for the Space"
# ZeroGPU has torch's CUDA build. The CPU build lacks three things that `spaces` reads.
AS_IF_WITH_CUDA = """import qacap, runpy, torch
if not torch.version.cuda:
    torch.version.cuda, torch._C._cuda_init = "13.0", None
    torch.cuda._is_in_bad_fork = bool  # gives False, and can be pickled
runpy.run_path("app.py", run_name="__main__")"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def new_environment(folder):
    """It has this one's libraries, to save minutes, but not its link to the checkout."""
    venv.create(folder)
    libraries = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    python = new_environment(folder / "env")
    options = "--no-deps", "--no-index", "--no-compile", "--ignore-installed"
    run(python, "-m", "pip", "install", *options, *folder.glob("*.whl"), cwd=folder)
    place = run(python, "-c", "import qacap; print(qacap.__file__)", cwd=folder)
    assert place.startswith(str(folder))
    (metadata,) = folder.rglob("qacap-*.dist-info/METADATA")
    assert "License-Expression: MIT AND LicenseRef-Non-Commercial" in metadata.read_text("utf-8")
    assert "GPL-2.0" in (metadata.parent / "licenses/qacap/TERMS.md").read_text("utf-8")
    return python.with_name("qacap")


@pytest.fixture(scope="module")
def bundles(installed, tmp_path_factory):
    folders = {hardware: tmp_path_factory.mktemp(hardware) for hardware in ("cpu", "zerogpu")}
    for hardware, folder in folders.items():
        run(installed, "space", "build", folder, "--hardware", hardware)
    return folders


@pytest.fixture
def zerogpu_service():
    """What the `spaces` package reports to, and only if a function is marked for the GPU."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            service.asked.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as service:
        service.asked, service.url = [], f"http://127.0.0.1:{service.server_port}"
        Thread(target=service.serve_forever, daemon=True).start()
        yield service
        service.shutdown()


def front_matter(space):
    return yaml.safe_load((space / "README.md").read_text("utf-8").split("---")[1])


def resolve_as_a_space_does(space, *lines):
    """Spaces installs a bundle's requirements in one command with packages of its own."""
    settings = front_matter(space)
    added = [f"gradio[oauth,mcp]=={settings['sdk_version']}", "spaces", "torch<=2.13.0"]
    added += ["uvicorn>=0.14.0", "websockets>=10.4"]
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--system-certs", "--no-annotate"]
    command += ["--python", sys.executable, "--python-version", settings["python_version"]]
    command += ["--python-platform", "x86_64-manylinux_2_36"]
    return subprocess.run(
        command, input="\n".join([*lines, *added]), capture_output=True, text=True
    )


def test_a_bundle_installs_beside_what_spaces_adds_and_needs_no_libgl(bundles):
    cpu, zerogpu = (
        set((each / "requirements.txt").read_text().splitlines()) for each in bundles.values()
    )
    assert front_matter(bundles["zerogpu"])["python_version"] == "3.12"
    resolved = resolve_as_a_space_does(bundles["zerogpu"], *zerogpu)
    assert resolved.returncode == 0, resolved.stderr
    pins = resolved.stdout.split()
    assert needs("qacap") <= {pin.partition("==")[0] for pin in pins}
    assert not [pin for pin in pins if re.match(r"opencv(-contrib)?-python==", pin)]
    clash = resolve_as_a_space_does(bundles["zerogpu"], *zerogpu, "pydantic==2.14.4")
    assert "No solution" in clash.stderr

    # The other bundle differs only in asking for the CPU build of that same torch.
    (torch,) = (pin for pin in pins if pin.startswith("torch=="))
    assert cpu - zerogpu == {
        f"{torch}+cpu",
        "--extra-index-url https://download.pytorch.org/whl/cpu",
    }


def needs(name):
    wanted = map(Requirement, requires(name) or ())
    return {canonicalize_name(r.name) for r in wanted if not r.marker or r.marker.evaluate()}


def test_every_import_is_a_declared_dependency_and_none_needs_libgl():
    imported = set()
    for file in (ROOT / "qacap").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    optional = {"qacap", "pycocoevalcap"}
    declared, providers = needs("qacap"), packages_distributions()
    outside = imported - sys.stdlib_module_names - optional
    assert {m for m in outside if not declared & set(map(canonicalize_name, providers[m]))} == set()

    everything, left = set(), declared
    while left:
        everything |= left
        left = set().union(*map(needs, left)) - everything
    assert "opencv-python" not in everything
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert declared <= {canonicalize_name(line.partition("==")[0]) for line in lines}


def test_the_wheel_captions_and_serves_a_researchers_own_pair(
    installed, start_app, visit, photos, tmp_path
):
    photos["Astronaut"].save(tmp_path / "a.png")
    line = run(installed, "caption", "a.png", "--model", "aoanet", "--json", cwd=tmp_path)
    assert re.search(r"\b(wo)?man\b", json.loads(line)["text"])

    (tmp_path / "mine.py").write_text("def size(photo): return f'A {photo.width}-pixel photo.'")
    models = "--model", "py:mine.py:size", "--model", "aoanet"
    with start_app(tmp_path, "serve", *models, command=[installed]) as server:
        page = visit(server)
        page.get_by_label("Your own photo").set_input_files(tmp_path / "a.png")
        expect(page.locator("#shown")).to_contain_text("a.png")
        expect(page.locator("#compare-status")).to_contain_text("Captions ready")
        expected = ["A 512-pixel photo.", json.loads(line)["text"]]
        expect(page.locator("#clean .caption")).to_have_text(expected)
        assert list(server.uploads.rglob("a.png"))
        server.process.terminate()
        assert server.process.wait() == 0
    assert [file for file in server.uploads.rglob("*") if file.is_file()] == []


def test_a_space_answers_with_no_model_and_keeps_judgements_when_its_disk_is_wiped(
    installed, bundles, zerogpu_service, start_app, visit, tmp_path
):
    settings = front_matter(space := bundles["cpu"])
    assert (settings["sdk"], settings["app_file"]) == ("gradio", "app.py")
    assert len(settings["short_description"]) <= 60

    def start(bundle=space, program=("app.py",), **variables):
        shutil.rmtree(disk := tmp_path / "disk", ignore_errors=True)
        shutil.copytree(bundle, disk)
        # Not spelt 127.0.0.1, so no secret is made up, yet on this machine alone.
        variables |= {"GRADIO_SERVER_NAME": "127.1", "TMPDIR": str(disk)}
        variables |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(disk / "hub")}
        return start_app(disk, command=[python, *program], **variables)

    python, bucket = new_environment(tmp_path / "env"), str(tmp_path / "bucket")
    with start(QACAP_STORAGE=bucket) as server:
        page = visit(server)
        page.get_by_role("radio", name="A tie").check()
        page.get_by_label("Note").fill("Keep me")
        page.get_by_role("button", name="Save judgement").click()
        expect(page.locator("#judgement-status")).to_contain_text("Saved.")
        page.get_by_label("Noise", exact=True).select_option("dark")
        expect(page.locator("#compare-status")).to_contain_text("hf download")
        expect(page.locator("#compare-status")).to_contain_text(f"disk{os.sep}hub")
        join = {"action": "join", "rater": "ann", "consent": "on"}
        joined = httpx.post(f"{server.url}/study/example", data=join)
        assert "Item 1" in joined.text
        assert "locked" in httpx.get(f"{server.url}/operator").text
        assert "will be lost" not in server.log.read_text()

    with start(QACAP_STORAGE=bucket, QACAP_SECRET=SECRET) as server:
        signed_in = {"Authorization": f"Bearer {SECRET}"}
        export = httpx.get(f"{server.url}/operator/compare-page/export.csv", headers=signed_in)
        assert "Keep me" in export.text
        place = f"{server.url}/study/example?rater=ann"
        assert "Item 1" in httpx.get(place, cookies=joined.cookies).text
        assert httpx.get(place).status_code == 403
    run(installed, "space", "restore", bucket, "--db", tmp_path / "copy.db")
    with Database(tmp_path / "copy.db") as db:
        assert [row["note"] for row in db["judgements"].rows] == ["Keep me"]

    on_zerogpu = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": zerogpu_service.url}
    program = "-c", AS_IF_WITH_CUDA
    with start(
        bundles["zerogpu"], program, QACAP_SECRET=SECRET, SPACE_ID="a/qacap", **on_zerogpu
    ) as server:
        assert zerogpu_service.asked == ["/startup-report"]
        assert "will be lost" in httpx.get(f"{server.url}/operator", headers=signed_in).text
        assert "will be lost" in server.log.read_text()
