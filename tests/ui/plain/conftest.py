"""The study pages on a server of their own, which starts far sooner than the whole app."""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import httpx
import pytest
from click.testing import CliRunner

from qacap.cli import main
from qacap.database.sqlite_file import SqliteFile
from qacap.study.creation import example
from qacap.study.snapshot import read_records

SECRET = "a secret for the tests"
SERVE = """import socket, sys, pathlib, uvicorn
from starlette.applications import Starlette
from qacap.database import sqlite_file
from qacap.feedback import handover
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services, plain_routes
sqlite_file.WAIT_SECONDS = 0.5
file = sqlite_file.SqliteFile(pathlib.Path(sys.argv[1]))
guard = Operator(sys.argv[2])
served = plain_routes(Services(file, guard, handover.HandOver(file)))
config = uvicorn.Config(Starlette(routes=served), log_level="warning")
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[3]))])"""


@dataclass
class Site:
    database: SqliteFile
    port: int = 0
    secret: str = SECRET

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        with socket.create_server(("127.0.0.1", self.port)) as listener:
            self.port, handle = listener.getsockname()[1], listener.fileno()
            command = [sys.executable, "-c", SERVE, self.database.path, SECRET, str(handle)]
            self.process = subprocess.Popen(command, pass_fds=[handle])
        httpx.get(f"{self.url}/operator/sign-in", timeout=120).raise_for_status()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def records(self, name):
        return read_records(self.database, name)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    started = Site(SqliteFile(tmp_path_factory.mktemp("site") / "study.db"))
    started.start()
    yield started
    started.kill()


@pytest.fixture
def captions_table(tmp_path):
    """Two systems, each with its own habits, on three of the example's photos."""
    rows = ["image,system,caption,confidence,context"]
    for photo in ("cat", "coffee", "rocket"):
        rows.append(f"{photo}.jpg,Zephyr,one thing <b>{len(rows)}</b> .,0.8125,<i>News</i>")
        rows.append(f"{photo}.jpg,Quokka,**ANOTHER** THING,0.4375,")
    (tmp_path / "captions.csv").write_text("\n".join(rows))
    return tmp_path / "captions.csv"


@pytest.fixture
def new_study(site, captions_table):
    def create(*options):
        name = f"Pilot-{os.urandom(4).hex()}"
        files = ["--images", example.FOLDER / "photos", "--captions", captions_table]
        arguments = ["study", "create", name, *files, "--db", site.database.path, *options]
        status = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert status.exit_code == 0, status.output
        return name

    return create


@pytest.fixture
def open_page(visit, site):
    return partial(visit, site)
