from functools import partial

import pytest

from qacap import Caption
from qacap.study.creation.freeze import freeze
from qacap.study.design import Design, DraftView, StudySettings
from qacap.study.protocol import read_protocol
from tests.support import raters


@pytest.fixture
def rate_all(database):
    return partial(raters.rate_all, database)


@pytest.fixture
def make_study(database, tmp_path):
    """A study whose captions say what they are: "X on 3 under dark." It has no checks."""
    picture = tmp_path / "picture"
    picture.write_bytes(b"pixels")

    def make(photos=4, systems="xy", conditions=("none",), protocol=None, text=None, **settings):
        text = text or "{system} on {photo} under {condition}".format
        views = [
            DraftView(
                f"{photo}.jpg",
                str(photo),
                f"{photo} {condition}",
                picture,
                {s: Caption(text(system=s, photo=photo, condition=condition)) for s in systems},
                condition,
            )
            for photo in range(photos)
            for condition in conditions
        ]
        protocol = protocol or read_protocol("pairwise").model_copy(update={"checks": ()})
        return freeze(database, Design("s", protocol, StudySettings(**settings), views))

    return make
