"""Whatever befalls a storage folder's files, an answer survives or is named as lost."""

import io
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from qacap.database.sqlite_file import SqliteFile, open_for_serving
from qacap.database.storage_folder.restoring import NoSnapshotError
from qacap.database.storage_folder.stored_file import list_files

ANSWERS = 5
HARMS = ["drop", "cut", "flip", "duplicate", "delay"]
# For each copy of one file, what befalls it. The copies' fates go together, or few would be lost.
BLOWS = st.tuples(
    st.integers(0, ANSWERS + 2),
    st.lists(st.sampled_from(HARMS), min_size=2, max_size=2) | st.tuples(st.sampled_from(HARMS)),
    st.floats(0, 0.99),
)


@pytest.fixture
def saved(tmp_path, start, bucket):
    """A stopped server's folder, in which change N + 2 saved the answer N."""
    with SqliteFile(tmp_path / "local.db").writing() as db:
        db.execute("create table said (answer)")
    with start() as database:
        for answer in range(ANSWERS):
            with database.writing() as db:
                db.execute("insert into said values (?)", [answer])
    return bucket


def harm(file, how, share, late):
    content = bytearray(file.read_bytes())
    place = int(share * len(content))
    if how == "duplicate":
        file.with_stem(f"{file.stem} (1)").write_bytes(content)
    elif how == "cut":
        file.write_bytes(content[:place])
    elif how == "flip":
        content[place] ^= 0x21
        file.write_bytes(content)
    else:
        file.unlink()
        if how == "delay":
            late[file] = content


def named_as_lost(warning):
    runs = re.findall(r"Changes? (\d+)(?: to (\d+))? of server", warning)
    return {n - 2 for first, last in runs for n in range(int(first), int(last or first) + 1)}


@pytest.mark.usefixtures("_no_background")
@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.slow
@given(
    blows=st.lists(BLOWS, min_size=1, max_size=4, unique_by=lambda blow: blow[0]),
    delay=st.sampled_from([10, 30, 500]),
)
def test_every_answer_survives_or_is_named_and_no_readable_file_is_destroyed(
    saved, clock, blows, delay
):
    with TemporaryDirectory() as scratch:
        folder, late = shutil.copytree(saved, Path(scratch, "bucket")), {}
        files = list_files(folder)
        for which, harms, share in blows:
            for file, how in zip(files[2 * which :], harms, strict=False):
                harm(file.path, how, share, late)
        # A folder with no trace of its last change or its stop mark is one that ended earlier.
        last = [file.path for file in list_files(folder) if file.number == ANSWERS + 1]
        assume(any(not path.name.endswith(f"change-{ANSWERS + 1}.a.zip") for path in last))
        arrives_at = clock.now + delay

        def deliver():
            while late and clock.now >= arrives_at:
                path, content = late.popitem()
                path.write_bytes(content)

        clock.each_second = deliver
        for _ in range(2):
            found = list_files(folder)
            readable = [file for file in found if file.holds_data and file.read(io.BytesIO())]
            try:
                with (
                    open_for_serving(Path(scratch, "none.db"), folder, 30) as database,
                    database.reading() as db,
                ):
                    kept = {answer for (answer,) in db.execute("select answer from said")}
                    named = named_as_lost(database.warning)
            except NoSnapshotError:
                assert all(file.path.exists() for file in found)
            else:
                assert set(range(ANSWERS)) <= kept | named
                destroyed = [file for file in readable if not file.path.exists()]
                assert {file.number - 2 for file in destroyed if file.kind == "change"} <= kept
                assert not named or not [f for f in destroyed if f.server == files[0].server]
            clock.sleep(500)
