"""What Windows lacks or does differently, as far as it can be tried on any system."""

import mimetypes
import os
import subprocess
import sys
from pathlib import Path

from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.ui.shell.assets import asset_routes

ROOT = Path(__file__).parents[1]
UNIX_ONLY = [
    *("fcntl", "grp", "pwd", "resource", "termios"),
    *(f"os.{name}" for name in ("fork", "getuid", "killpg", "link", "symlink", "O_DIRECTORY")),
    *(f"os.{name}" for name in ("sched_getaffinity", "setsid", "statvfs", "uname", "wait4")),
    *(f"signal.{name}" for name in ("SIGALRM", "SIGHUP", "SIGKILL", "alarm")),
]


def unportable_lines(path):
    """By ruff: calls that only Unix has, paths in /tmp, and text in the locale's encoding."""
    banned = ", ".join(f'"{name}".msg = "Windows lacks it."' for name in UNIX_ONLY)
    rules = ["--isolated", "--no-cache", "--preview", "--quiet", "--select", "TID251,S108,PLW1514"]
    options = [
        "--output-format=concise",
        f"--config=lint.flake8-tidy-imports.banned-api={{{banned}}}",
    ]
    command = [sys.executable, "-m", "ruff", "check", *rules, *options, path]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def test_the_package_assumes_neither_unix_nor_a_utf8_locale(tmp_path):
    (tmp_path / "unix.py").write_text("import fcntl\nopen('/tmp/lock')\n")
    assert len(unportable_lines(tmp_path)) == 3
    assert unportable_lines(ROOT / "qacap") == []


def test_redirected_output_is_utf8_under_a_windows_code_page(tmp_path):
    rows = [f"{item},{rater},{item % 2},தமிழ்" for item in range(4) for rater in "ab"]
    table = tmp_path / "ratings.csv"
    table.write_text("\n".join(["item,rater,value,group", *rows]), encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    options = [
        "--item",
        "item",
        "--rater",
        "rater",
        "--value",
        "value",
        "--by",
        "group",
        "--level",
        "nominal",
    ]
    command = [sys.executable, "-m", "qacap", "agreement", table, *options]
    assert "தமிழ்" in subprocess.check_output(command, env=os.environ | locale).decode()


def test_scripts_are_served_as_scripts_whatever_the_registry_says(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    script = next((ROOT / "qacap" / "ui" / "shell").glob("*.js"))
    assert mimetypes.guess_type(script)[0] == "text/plain"
    sent = TestClient(Starlette(routes=asset_routes())).get(f"/page-assets/shell/{script.name}")
    assert sent.headers["content-type"].startswith("text/javascript")
