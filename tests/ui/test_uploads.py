import os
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
