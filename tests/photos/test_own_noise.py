import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from imgaug import augmenters
from PIL import Image

import qacap
from qacap.cli import main
from qacap.photos import noise
from qacap.photos.noise import Noise, load_noise
from qacap.photos.opening import photo_hash
from qacap.training.recipe import read_recipe
from qacap.ui.captioning.choices import _read_noise

PHOTO = Image.radial_gradient("L").resize((48, 32)).convert("RGB")
SHARED = augmenters.Sequential([augmenters.Add((-90, 90)), augmenters.Rotate((-40, 40))])
SOURCE = """from pathlib import Path
Path("ran").touch()
def Fade(photo, severity):
    return photo.point(lambda level: level * (1 - severity))
"""


@pytest.fixture(autouse=True)
def _beside_a_file_of_noises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(noise, "_loaded", {})
    Path("Mine.py").write_text(SOURCE)


@pytest.mark.parametrize(
    "own",
    [
        SHARED,
        augmenters.imgcorruptlike.ShotNoise(severity=3),
        lambda photo: SHARED(image=np.array(photo)),
        lambda photo: photo.rotate(360 * random.random() + np.random.random()),
        lambda photo, seed: photo.rotate(seed % 360),
    ],
    ids=["augmenter", "corruption", "function of imgaug", "global generators", "seed"],
)
def test_a_seed_decides_the_pixels_in_any_order_and_thread(own):
    def pixels(seed):
        return photo_hash(qacap.add_noise(PHOTO, own, seed=seed))

    np.random.seed(1)
    expected = [pixels(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pixels, [3, 2, 1, 0])) == expected[::-1]
    assert len(set(expected)) == 4
    assert np.random.random() == np.random.RandomState(1).random()


def test_the_command_and_python_give_the_same_pixels():
    PHOTO.save("a.png")
    line = "noise a.png --kind py:Mine.py:Fade --severity 0.5 --output b.png"
    assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 0
    half = photo_hash(PHOTO.point(lambda level: level * 0.5))
    assert photo_hash(Image.open("b.png")) == half
    assert photo_hash(qacap.add_noise("a.png", "py:Mine.py:Fade", 0.5)) == half


def test_a_name_that_was_only_read_somewhere_is_never_run():
    stored = Noise("py:Mine.py:Fade")
    with pytest.raises(qacap.QacapError, match="runs only when a command or a recipe names it"):
        stored.apply(PHOTO)
    with pytest.raises(qacap.QacapError, match="Choose a noise from the list"):
        _read_noise({"kind": stored.kind, "severity": 1, "seed": 0})
    assert not Path("ran").exists()


def test_a_recipe_names_its_noise_from_its_own_folder():
    Path("recipes").mkdir()
    Path("recipes/a.toml").write_text('augment = true\nnoise = "py:../Mine.py:Fade"')
    assert Noise(read_recipe(Path("recipes/a.toml")).noise, 1).apply(PHOTO).getbbox() is None


def test_caches_tell_a_changed_file_from_the_old_one():
    before = repr(Noise(load_noise("py:Mine.py:Fade")))
    assert repr(Noise(load_noise("py:Mine.py:Fade"))) == before
    Path("Mine.py").write_text(SOURCE.replace("1 -", "2 -"))
    assert repr(Noise(load_noise("py:Mine.py:Fade"))) != before
    assert repr(Noise("dark", 0.5)) == "Noise(kind='dark', severity=0.5, seed=0)"


@pytest.mark.parametrize(
    ("own", "severity", "cause"),
    [
        (SHARED, 0.5, "takes no severity"),
        (lambda photo: np.zeros((4, 4, 3)), None, "must give a Pillow image"),
        (lambda photo: 1 / 0, None, "failed: ZeroDivisionError"),
        ("py:Mine.py:absent", None, "Cannot load py:Mine.py:absent"),
        ("py:Mine.py:__name__", None, "neither a function nor"),
    ],
)
def test_a_faulty_noise_is_explained(own, severity, cause):
    with pytest.raises(qacap.QacapError, match=cause):
        qacap.add_noise(PHOTO, own, severity)


def test_an_evaluation_takes_a_name_or_the_object():
    Path("photos").mkdir()
    PHOTO.save("photos/a.png")

    def model(photo):
        return "Something." if photo.getbbox() else "Black."

    asked = {"without": ["confidence", "match", "reading"], "output": "out"}
    rows = qacap.evaluate(model, "photos", noise=["none", "py:Mine.py:Fade"], severity=1, **asked)
    assert [(row["noise"], row["caption"]) for row in rows] == [
        ("none", "Something."),
        ("py:Mine.py:Fade", "Black."),
    ]
    blank = augmenters.Sequential([augmenters.Multiply(0)])
    assert qacap.evaluate(model, "photos", noise=blank, **asked)[0]["caption"] == "Black."
