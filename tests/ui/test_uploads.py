import os
import subprocess
import sys
import time

from qacap.ui.shell.uploads import delete_old_uploads


def test_an_upload_is_deleted_before_it_is_thirty_minutes_old(tmp_path):
    for minutes in (20, 29.5):
        file = tmp_path / str(minutes) / "photo.jpg"
        file.parent.mkdir()
        file.touch()
        os.utime(file, (time.time() - 60 * minutes,) * 2)
    delete_old_uploads(tmp_path)
    assert [file.parent.name for file in tmp_path.rglob("*.jpg")] == ["20"]


SERVER = """import sys, tempfile
from qacap.ui.shell.uploads import private_temporary_files
with private_temporary_files() as uploads:
    (uploads / "photo.jpg").touch()
    tempfile.mkstemp(".jpg")
    print(flush=True)
    sys.stdin.read()"""


def test_the_next_start_removes_what_a_killed_server_left_and_nothing_else(tmp_path):
    def start():
        variables = os.environ | {"TMPDIR": str(tmp_path), "GRADIO_TEMP_DIR": ""}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        server = subprocess.Popen([sys.executable, "-c", SERVER], env=variables, **pipes)
        server.stdout.readline()
        return server

    (mine := tmp_path / "qacap-scratch-of-my-own").mkdir()
    with start():
        of_running = set(tmp_path.rglob("*.jpg"))
        with start() as killed:
            killed.kill()
        left = set(tmp_path.rglob("*.jpg")) - of_running
        with start():
            assert [file.exists() for file in (*of_running, *left)] == [True, True, False, False]
    assert list(tmp_path.iterdir()) == [mine]
