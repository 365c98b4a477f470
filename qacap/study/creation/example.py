"""The example study, which the app creates when someone first opens it."""

from contextlib import suppress
from pathlib import Path

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study, find_study, study_names
from qacap.study.creation.build import Build
from qacap.study.creation.freeze import NameTakenError, freeze
from qacap.study.creation.request import StudyRequest, plan_photos
from qacap.study.design import StudySettings
from qacap.study.protocol import DEFAULT, read_protocol

NAME = "example"
FOLDER = Path(__file__).parents[1] / "example_study"
# It must not run out of items, however many visitors try it.
SETTINGS = StudySettings(raters_per_item=1000, severity=0.7)


def find_study_or_example(database: SqliteFile, name: str) -> Study:
    """The study of that name. The example is created if it is asked for and is not there."""
    with database.reading() as db:
        if name != NAME or NAME in map(str.lower, study_names(db)):
            return find_study(db, name)
    request = StudyRequest(
        NAME,
        FOLDER / "photos",
        read_protocol(DEFAULT),
        SETTINGS,
        captions=[FOLDER / "captions.csv"],
    )
    # Another visitor may have got there first.
    with suppress(NameTakenError), Build(request, plan_photos(request)).design() as design:
        freeze(database, design)
    return find_study_or_example(database, name)
