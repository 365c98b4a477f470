"""What the cache keeps, and when it is not believed."""

import itertools
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from qacap.cli import main
from qacap.engine import Checker, Engine, Request
from qacap.models.cache import cache_folder
from qacap.models.external import api
from qacap.models.loading import fingerprint_of
from qacap.models.naming import parse_model
from qacap.models.writing import SPOT_CHECKS, sample_captions
from qacap.safety.calibration import calibration_file, find_calibration
from tests.support.chat_server import completion, serve_chat

RUN_AND_LIST_MODULES = """import sys
from qacap.cli import main
main(sys.argv[1:], standalone_mode=False)
print({"torch", "onnxruntime"} & set(sys.modules))"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("QACAP_CACHE", str(tmp_path / "cache"))
    paths = [tmp_path / f"{shade}.png" for shade in range(8)]
    for shade, path in enumerate(paths):
        Image.new("L", (8, 8), 30 * shade).save(path)
    return paths


def captions(model, photos):
    rows = Engine([model], cache=True, until="caption").rows(map(Request, photos))
    return [row.caption.text for row in rows]


def test_other_weights_behind_a_function_get_none_of_the_old_captions(files, tmp_path):
    weights = tmp_path / "weights.txt"
    (tmp_path / "own.py").write_text(f"def say(photo): return open({str(weights)!r}).read()")
    model = f"py:{tmp_path / 'own.py'}:say"
    weights.write_text("A cat.")
    assert captions(model, files[4:]) == ["A cat."] * 4
    weights.write_text("A dog.")
    # These are new, so nothing shows the change yet, and they must not vouch for the others.
    assert captions(model, files[:4]) == ["A dog."] * 4
    assert captions(model, files) == ["A dog."] * 8


def test_other_weights_behind_an_endpoint_do_not_get_its_calibration(files, tmp_path, monkeypatch):
    monkeypatch.setenv("QACAP_CALIBRATIONS", str(tmp_path))
    with serve_chat() as chat:
        model = parse_model(f"api:llava@{chat.url}")
        own = {"weights_hash": fingerprint_of(model), "samples": sample_captions(model)}
        find_calibration("aoanet").model_copy(update=own).write(calibration_file(model))
        assert Checker(model).calibration
        chat.answer = lambda request: completion("A dog on a table.")
        assert Checker(model).calibration is None


def test_the_cache_is_closed_to_other_users(files):
    with serve_chat() as chat:
        captions(f"api:llava@{chat.url}", files[:1])
    assert cache_folder().stat().st_mode & 0o077 == 0


def test_an_endpoint_is_spot_checked_and_otherwise_paid_once(files, monkeypatch):
    monkeypatch.setattr(api, "FIRST_WAIT_SECONDS", 0)
    with serve_chat() as chat:
        model = f"api:llava@{chat.url}"
        captions(model, files[:6])
        assert set(captions(model, files)) == {"A cat on a table."}
        assert len(chat.requests) == len(files) + SPOT_CHECKS
        captions(model, files)
        assert len(chat.requests) == len(files) + 2 * SPOT_CHECKS
        chat.answer = lambda request: completion("A cat on a chair.")
        assert set(captions(model, files)) == {"A cat on a chair."}
    assert set(captions(model, files)) == {"A cat on a chair."}


def test_an_endpoint_that_samples_keeps_its_captions_until_it_really_changes(files):
    tries = itertools.count()
    with serve_chat() as chat:
        model = f"api:llava@{chat.url}"
        chat.answer = lambda request: completion(f"A cat on table {next(tries)}")
        assert captions(model, files) == captions(model, files)
        chat.answer = lambda request: completion(f"Two dogs in field {next(tries)}")
        assert all("dogs" in text for text in captions(model, files))


def test_nothing_of_an_opened_photo_is_kept(photos):
    def kept():
        return {file for file in cache_folder().rglob("*") if "int8" not in str(file)}

    before, photo = kept(), photos["Medicine"].resize((97, 73))
    (row,) = Engine(["aoanet"], cache=True).rows([Request(photo)])
    assert (bool(row.caption.message), kept()) == (True, before)


def test_a_run_with_everything_cached_gives_the_same_and_imports_no_model(captioned_folder):
    def run(*words):
        command = [sys.executable, "-c", RUN_AND_LIST_MODULES, *map(str, words), "--json"]
        *lines, imported = subprocess.check_output(command, text=True).splitlines()
        return list(map(json.loads, lines)), imported

    evaluate = ["evaluate", "--model", "aoanet", "--data", str(captioned_folder), "--limit", "2"]
    first = CliRunner().invoke(main, [*evaluate, "--json"], catch_exceptions=False).stdout
    assert run(*evaluate) == ([json.loads(first)], "set()")
    (line,), imported = run("caption", captioned_folder / "val/Coffee.png", "--model", "aoanet")
    assert (line["verdict"] in ("show", "hedge", "withhold"), imported) == (True, "set()")
