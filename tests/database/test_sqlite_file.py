import shutil
import time

from qacap.database.sqlite_file import SqliteFile, open_for_serving
from qacap.study.creation.example import find_study_or_example
from qacap.study.rating.session import RaterSession
from qacap.study.snapshot import read_records


def test_a_servers_database_is_one_whole_file_whenever_it_falls_idle(tmp_path):
    with open_for_serving(tmp_path / "live.db", None) as database:
        study = find_study_or_example(database, "example")
        for count, rater in enumerate(["ann", "bob"], 1):
            RaterSession(database, study, rater).join("sighted")
            assert len(read_records(database, study.name).raters) == count
            for _ in range(600):
                if not (tmp_path / "live.db-wal").exists():
                    break
                time.sleep(0.1)
            copy = shutil.copy(database.path, tmp_path / f"{rater}.db")
            assert len(read_records(SqliteFile(copy), study.name).raters) == count
        RaterSession(database, study, "cy").join("sighted")
    assert list(tmp_path.glob("live.db-*")) == []
