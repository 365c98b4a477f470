import json
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import qacap
from qacap.ui.examples import example_photos

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QACAP_CACHE", str(folder))
        yield
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def photos():
    return example_photos()


@pytest.fixture(scope="session")
def pair():
    return [qacap.load("baseline"), qacap.load("dualnet")]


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
