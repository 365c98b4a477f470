"""qacap as people get it: a wheel, and the Space that the wheel builds."""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect
from sqlite_utils import Database

ROOT = Path(__file__).parents[2]
SECRET = "a secret for the Space"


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
    return python.with_name("qacap")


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
    assert "man" in json.loads(line)["text"]

    (tmp_path / "mine.py").write_text("def size(photo): return f'A {photo.width}-pixel photo.'")
    models = "--model", "py:mine.py:size", "--model", "aoanet"
    with start_app(tmp_path, "serve", *models, command=[installed]) as server:
        page = visit(server)
        page.get_by_label("Your own photo").set_input_files(tmp_path / "a.png")
        expect(page.locator("#compare-status")).to_contain_text("Captions ready")
        expected = ["A 512-pixel photo.", json.loads(line)["text"]]
        expect(page.locator("#clean .caption")).to_have_text(expected)
        assert list(server.uploads.rglob("a.png"))
        server.process.terminate()
        assert server.process.wait() == 0
    assert [file for file in server.uploads.rglob("*") if file.is_file()] == []


def test_a_space_answers_with_no_model_and_keeps_judgements_when_its_disk_is_wiped(
    installed, start_app, visit, tmp_path
):
    run(installed, "space", "build", space := tmp_path / "space")
    settings = yaml.safe_load((space / "README.md").read_text("utf-8").split("---")[1])
    assert (settings["sdk"], settings["app_file"]) == ("gradio", "app.py")
    assert f"gradio=={settings['sdk_version']}" in (space / "requirements.txt").read_text().split()
    assert len(settings["short_description"]) <= 60

    def start(**variables):
        shutil.rmtree(disk := tmp_path / "disk", ignore_errors=True)
        shutil.copytree(space, disk)
        # Public by qacap's rule, since it is not spelt 127.0.0.1, yet on this machine alone.
        variables |= {"GRADIO_SERVER_NAME": "127.1", "TMPDIR": str(disk)}
        variables |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(disk / "hub")}
        return start_app(disk, command=[python, "app.py"], **variables)

    python, bucket = new_environment(tmp_path / "env"), str(tmp_path / "bucket")
    with start(QACAP_STORAGE=bucket) as server:
        page = visit(server)
        page.get_by_role("button", name="Medicine").click()
        page.get_by_role("radio", name="A tie").check()
        page.get_by_label("Note").fill("Keep me")
        page.get_by_role("button", name="Save judgement").click()
        expect(page.locator("#judgement-status")).to_contain_text("Saved.")
        page.get_by_label("Noise", exact=True).select_option("dark")
        expect(page.locator("#compare-status")).to_contain_text("hf download")
        expect(page.locator("#compare-status")).to_contain_text(f"disk{os.sep}hub")
        join = {"action": "join", "rater": "ann", "consent": "on"}
        assert "Item 1" in httpx.post(f"{server.url}/study/example", data=join).text
        assert "locked" in httpx.get(f"{server.url}/operator").text
        assert "will be lost" not in server.log.read_text()

    with start(QACAP_STORAGE=bucket, QACAP_SECRET=SECRET) as server:
        signed_in = {"Authorization": f"Bearer {SECRET}"}
        export = httpx.get(f"{server.url}/operator/compare-page/export.csv", headers=signed_in)
        assert "Keep me" in export.text
        assert "Item 1" in httpx.get(f"{server.url}/study/example?rater=ann").text
    run(installed, "space", "restore", bucket, "--db", tmp_path / "copy.db")
    with Database(tmp_path / "copy.db") as db:
        assert [row["note"] for row in db["judgements"].rows] == ["Keep me"]

    with start(QACAP_SECRET=SECRET) as server:
        assert "will be lost" in httpx.get(f"{server.url}/operator", headers=signed_in).text
        assert "will be lost" in server.log.read_text()
