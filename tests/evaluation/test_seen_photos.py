import shutil

import pytest

import qacap
from qacap.data.training_photos import record_training_photos
from qacap.models.checkpoint import find_checkpoint

QUICK = ("confidence", "match", "reading")


@pytest.mark.parametrize(
    ("trained_on", "groups", "fate"),
    [(2, {"all": 3, "trained on": 2}, "left out of the main"), (5, {"all": 5}, "too good")],
)
def test_training_photos_stay_out_of_every_systems_main_figures(
    tmp_path, captioned_folder, trained_on, groups, fate
):
    mine = shutil.copytree(find_checkpoint("aoanet"), tmp_path / "mine")
    record_training_photos(mine, sorted((captioned_folder / "train").iterdir())[:trained_on])
    rows = qacap.evaluate([mine, lambda photo: "A cat."], captioned_folder, without=QUICK)
    counts = {each["group"]: each["photos"] for each in rows.scores}
    assert {name: counts[name] for name in ("all", "trained on") if name in counts} == groups
    assert sum(row["trained_on"] for row in rows) == trained_on
    note = rows.warnings[-1]
    assert (f"mine was trained on {trained_on} of these 5" in note, fate in note) == (True, True)
