import json

import pytest
from click.testing import CliRunner
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from qacap.cli import main
from qacap.database.sqlite_file import SqliteFile
from qacap.study.snapshot import read_records


def qacap(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_a_copy_gets_what_is_suggested_and_the_rest_is_listed(tmp_path, photos, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photos["Cat"].save("cat.jpg")
    Image.new("RGB", (64, 64)).save("black.jpg")
    page = """<figure><img src=cat.jpg><figcaption>Our cat</figcaption></figure>
    <img src=black.jpg>\n<img src=//host.invalid/a.jpg><img src=cat.jpg alt="">"""
    (tmp_path / "a.html").write_text(page)
    line = "alt a.html --model context-gru --withhold-below 0"
    result = qacap(f"{line} --output b.html --json")
    cat, black, remote = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert (cat["context"], black["verdict"], black["alt"]) == ("Our cat.", "withhold", None)
    assert (remote["line"], "fetches nothing" in remote["error"]) == (3, True)
    images = LexborHTMLParser((tmp_path / "b.html").read_text()).css("img")
    assert [each.attributes.get("alt", "-") or "" for each in images] == [cat["alt"], "-", "-", ""]
    with monkeypatch.context() as patch:
        patch.setattr("qacap.models.trained.describe_with_each", None)  # it is all in the cache
        assert "For a person to write:\nline 2, black.jpg: Nothing" in qacap(line).stdout
        with pytest.raises(TypeError, match="not callable"):
            qacap(f"{line} --no-cache")
    assert qacap(f"{line} --output a.html").exit_code == 2
    assert (tmp_path / "a.html").read_text() == page


def test_a_study_sets_a_model_against_itself_without_the_context(tmp_path, photos, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    photos["Cat"].save("photos/cat.jpg")
    (tmp_path / "pages.csv").write_text("image,context\ncat,A map of the storm")
    line = "study create s --images photos --model context-gru --without-context --db s.db"
    assert "No photo has a context" in qacap(line).stderr
    assert qacap(f"{line} --contexts pages.csv").exit_code == 0
    records = read_records(SqliteFile(tmp_path / "s.db"), "s")
    assert [each.context for each in records.photos] == ["A map of the storm"]
    confidences = {each.system: each.confidence for each in records.captions}
    assert confidences["context-gru"] != confidences["context-gru without context"]
