import json
import logging
import shutil
import subprocess
import sys
from functools import wraps
from pathlib import Path

import pytest
from cachetools import cached
from hypothesis import settings

import qacap
from qacap.database.sqlite_file import SqliteFile
from qacap.ui.captioning.examples import example_photos

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

# Folders whose files can go to either worker, the slowest first.
SHARED_OUT = ["ui", "study", "database", "metrics", "photos", "data", "alt", "feedback"]
SLOW_FIXTURES = {"browser", "server", "site", "start_app", "real_data"}


class _SkipsModels:
    """An import hook. The quick tier needs no list of tests: one that loads a model is skipped."""

    def find_spec(self, name, *_):
        if name in ("torch", "rapidocr"):
            pytest.skip("loads a model", allow_module_level=True)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="No model, browser or other process.")


def pytest_configure(config):
    if config.getoption("quick"):
        sys.meta_path.insert(0, _SkipsModels())


def _rank_and_group(item):
    folder = item.path.relative_to(Path(__file__).parent).parts[0]
    if "server" in item.fixturenames:
        return -2, "app"
    if folder not in SHARED_OUT:
        return -1, "models"
    return SHARED_OUT.index(folder), item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One worker starts the app and one loads the models. Then they share out the other files."""
    if config.getoption("quick"):
        slow = {
            i for i in items if SLOW_FIXTURES & {*i.fixturenames} or i.get_closest_marker("slow")
        }
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]
        return
    items.sort(key=lambda item: _rank_and_group(item)[0])
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_rank_and_group(item)[1]))


@pytest.fixture(scope="session", autouse=True)
def _no_process_when_quick(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("quick"):
            patch.setattr(
                subprocess.Popen, "_execute_child", lambda *_: pytest.skip("starts a process")
            )
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QACAP_CACHE", str(folder))
        yield
    shutil.rmtree(folder)


@pytest.fixture(scope="session", autouse=True)
def _encode_each_picture_once(pytestconfig):
    """The encoders and the reader take most of the time, and many tests use the same photo."""
    if pytestconfig.getoption("quick"):
        yield
        return
    from qacap.evidence import gathering
    from qacap.models.encoders.siglip import PatchEncoder

    def key(encoder, tiles, adapter=None):
        weights = adapter and sum(each.sum().item() for each in adapter.parameters())
        return encoder, tiles.numpy().tobytes(), weights

    plain = PatchEncoder.__call__
    remembering = cached({}, key=key)(plain)

    @wraps(plain)
    def encode(encoder, tiles, adapter=None):
        is_training = adapter and next(adapter.parameters()).requires_grad
        return (plain if is_training else remembering)(encoder, tiles, adapter)

    read = cached({}, key=lambda photo: (photo.size, photo.tobytes()))(gathering.scan_photo)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PatchEncoder, "__call__", encode)
        patch.setattr(gathering, "scan_photo", read)
        yield


@pytest.fixture(autouse=True)
def _no_stale_log_handler():
    """A command logs to its test's stderr, which is closed by the next test."""
    yield
    logging.getLogger("qacap").handlers = []


@pytest.fixture(scope="session")
def photos():
    return example_photos()


@pytest.fixture(scope="session")
def checked_pair():
    return [qacap.load("baseline"), qacap.load("dualnet")]


@pytest.fixture(scope="session")
def pair(checked_pair):
    return [captioner.unchecked for captioner in checked_pair]


@pytest.fixture
def database(tmp_path):
    return SqliteFile(tmp_path / "study.db")


@pytest.fixture
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return folder


@pytest.fixture
def data_folder(tmp_path, photos):
    """Two training photos in VizWiz's layout."""
    folder = tmp_path / "data"
    (folder / "train").mkdir(parents=True)
    (folder / "annotations").mkdir()
    captions = {"Cat": "Tibbles waits for supper.", "Coffee": "Elevenses are served."}
    for name in captions:
        photos[name].save(folder / "train" / f"{name}.jpg")
    content = {
        "images": [{"id": name, "file_name": f"{name}.jpg"} for name in captions],
        "annotations": [{"image_id": name, "caption": text} for name, text in captions.items()],
    }
    (folder / "annotations" / "train.json").write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="session")
def captioned_folder(tmp_path_factory, photos):
    """Five photos in VizWiz's layout, with votes. Train and val hold the same ones."""
    folder = tmp_path_factory.mktemp("sets") / "mini"
    captions = {
        "Cat": ["A cat looks up.", "A brown cat", "A cat.", "The face of a cat.", "A tabby."],
        "Coffee": ["A cup of coffee on a table.", "A red cup.", "Coffee.", "A cup", "A saucer."],
        "Astronaut": ["A woman in an orange suit smiles.", "A woman and a flag.", "A woman."],
        "Rocket": ["A rocket at night.", "A tower and lights.", "A launch pad.", "A rocket."],
        "Coins": ["Rows of old coins."],
    }
    precanned = "Quality issues are too severe to recognize visual content."
    content = {
        "images": [{"id": name, "file_name": f"{name}.png"} for name in captions],
        "annotations": [
            {"image_id": name, "caption": text, "is_precanned": text == precanned}
            for name, texts in captions.items()
            for text in [*texts, *[precanned] * (5 - len(texts))]
        ],
    }
    no_votes = dict.fromkeys(("FRM", "BLR", "DRK", "BRT", "OBS", "ROT", "OTH", "NON"), 0)
    votes = [
        {
            "image": f"{name}.png",
            "unrecognizable": 0,
            "flaws": no_votes | {"DRK": 3 * (name == "Rocket")},
        }
        for name in captions
    ]
    for split in ("train", "val"):
        for kind, values in {"annotations": content, "quality": votes}.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / f"{split}.json").write_text(json.dumps(values))
        (folder / split).mkdir()
        for name in captions:
            photos[name].resize((96, 96)).save(folder / split / f"{name}.png")
    return folder


@pytest.fixture
def tiny_aoanet(tmp_path):
    """A recipe with no dropout, which trains in a moment."""
    (tmp_path / "tiny.toml").write_text(
        'family = "aoanet"\nepochs = 3\nbatch_size = 4\nlearning_rate = 0.01\n'
        "[network]\nwidth = 16\nlayers = 1\nmin_count = 1\nmax_words = 8\n"
        "attention_dropout = 0\ngate_dropout = 0\ndecoder_dropout = 0\n"
    )
    return tmp_path / "tiny.toml"
