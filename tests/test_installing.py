"""The pins, the set-up script and the commands that publish a Space."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from qacap.space import publishing_commands

ROOT = Path(__file__).parents[1]
# It notes each call, and finds a CPU build of torch only in a call that has $FINDS_CPU_BUILD_BY.
PIP = """#!/bin/sh
echo "$*" >> calls
case "$*" in *--requirement*|*uv==*|*"$FINDS_CPU_BUILD_BY"*) exit 0;; *) exit 1;; esac"""


@pytest.mark.parametrize(
    ("python", "platform"),
    [
        ("3.11.0", "x86_64-manylinux_2_28"),
        ("3.13", "aarch64-apple-darwin"),
        ("3.12", "x86_64-pc-windows-msvc"),
    ],
)
def test_every_pin_has_a_wheel_for_the_oldest_systems_that_the_manual_names(python, platform):
    command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "requirements.txt"]
    command += ["--system-certs", "--only-binary", ":all:", "--python", sys.executable]
    command += ["--python-version", python, "--python-platform", platform]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    resolved = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert resolved.returncode == 0, resolved.stderr


@pytest.fixture
def set_up(tmp_path):
    """Runs scripts/setup with stand-ins for pip and for the programs that describe the computer."""

    def run(finds_cpu_build_by="nothing", extra="", **programs):
        for name in ("scripts/setup", "requirements.txt", "pyproject.toml"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / name)
        (folder := tmp_path / ".venv" / "bin").mkdir(parents=True)
        programs = {"uname": "echo Linux", "nvidia-smi": "false", "python": "true"} | programs
        texts = {name: f"#!/bin/sh\n{text}" for name, text in programs.items()} | {"pip": PIP}
        for name, text in texts.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        own = {"PATH": f"{folder}:{os.environ['PATH']}", "FINDS_CPU_BUILD_BY": finds_cpu_build_by}
        (calls := tmp_path / "calls").touch()
        done = subprocess.run(
            [tmp_path / "scripts/setup", extra],
            env=os.environ | own,
            capture_output=True,
            text=True,
        )
        return done, calls.read_text().splitlines()

    return run


@pytest.mark.parametrize("source", ["download.pytorch.org/whl/cpu", "--no-index", "nothing"])
def test_without_a_gpu_the_cpu_build_of_torch_is_tried_before_pypis(set_up, source):
    done, (*_, last_try, everything) = set_up(source)
    assert (done.returncode, "--requirement" in everything) == (0, True)
    assert last_try.endswith("+cpu") == (source != "--no-index")
    assert ("several GB" in done.stderr) == (source == "nothing")


def test_with_a_gpu_torch_comes_from_pypi(set_up):
    done, calls = set_up(**{"nvidia-smi": "true"})
    assert (done.returncode, len(calls)) == (0, 1)


@pytest.mark.parametrize("uv", ["true", "false"])
def test_pip_installs_the_test_tools_only_if_uv_fails(set_up, uv):
    done, calls = set_up("--no-deps", "dev", uv=uv)
    assert (done.returncode, any(".[dev]" in call for call in calls)) == (0, uv == "false")


def test_an_older_mac_is_told_so_before_anything_is_installed(set_up):
    uname = 'if [ "$1" = -s ]; then echo Darwin; else echo arm64; fi'
    done, calls = set_up(uname=uname, sw_vers="echo 13.7.1")
    assert (done.returncode, "macOS 14" in done.stderr, calls) == (1, True, [])


def test_hf_creates_the_space_on_zerogpu_with_its_bucket_and_secret(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_POST(self):
            sent.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            kind = "buckets" if "buckets" in self.path else "spaces"
            self.wfile.write(json.dumps({"url": f"{address}/{kind}/USER/qacap"}).encode())

    sent, (*creating, _) = [], publishing_commands(tmp_path, "zerogpu")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "QACAP_SECRET": "ours"}
        own |= {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        for line in creating:
            command = [Path(sys.executable).with_name("hf"), *shlex.split(line)[1:]]
            subprocess.run(command, env=own, check=True)
        hub.shutdown()
    bucket, space = sent
    assert bucket == {"visibility": "private"}
    assert (space["hardware"], space["sdk"]) == ("zero-a10g", "gradio")
    assert space["variables"] == [
        {"key": "QACAP_STORAGE", "value": space["volumes"][0]["mountPath"]}
    ]
    assert space["secrets"] == [{"key": "QACAP_SECRET", "value": "ours"}]
