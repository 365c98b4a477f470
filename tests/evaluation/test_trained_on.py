import logging
import shutil

from click.testing import CliRunner

from qacap.cli import main
from qacap.data.training_photos import record_training_photos
from qacap.models.checkpoint import find_checkpoint


def test_training_photos_are_counted_and_the_rest_scored_apart(
    tmp_path, monkeypatch, captioned_folder
):
    monkeypatch.setattr(logging.getLogger("qacap"), "handlers", [])
    mine = shutil.copytree(find_checkpoint("aoanet"), tmp_path / "mine")
    record_training_photos(mine, sorted((captioned_folder / "train").iterdir())[:2])
    command = ["evaluate", "--model", str(mine), "--data", str(captioned_folder)]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0
    assert "mine was trained on 2 of these 5 photos." in result.stdout
    assert "mine was trained on 2 of these 5 photos." in result.stderr
    assert "not trained on: 3 photo(s)" in result.stdout
