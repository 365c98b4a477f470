import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imgaug import augmenters
from PIL import Image

from qacap import QacapError, add_noise
from qacap.photos.noise import KINDS, Distortion, Noise
from qacap.photos.opening import photo_hash

GRADED = [kind for kind in KINDS if kind not in ("flip", "random")]


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def test_pixels_are_the_same_in_any_thread_and_process(photos, tmp_path):
    file = tmp_path / "cat.png"
    photos["Cat"].save(file)
    expected = [photo_hash(add_noise(file, kind, seed=7)) for kind in KINDS]
    with ThreadPoolExecutor(4) as pool:
        threaded = pool.map(lambda kind: photo_hash(add_noise(file, kind, seed=7)), KINDS * 2)
    assert list(threaded) == expected * 2
    program = (
        "import sys; from qacap.photos.noise import *\n"
        "for kind in KINDS: print(photo_hash(add_noise(sys.argv[1], kind, seed=7)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, file], text=True)
    assert printed.split() == expected


def test_numpys_global_generator_is_left_alone(photos):
    np.random.seed(1)
    for kind in KINDS:
        add_noise(photos["Cat"], kind)
    assert np.random.random() == np.random.RandomState(1).random()


def test_each_photo_and_each_seed_gets_its_own_draw(photos):
    draws = {Noise("cutout", seed=seed).draw(p) for seed in (0, 1) for p in photos.values()}
    assert len(draws) == 2 * len(photos)


def test_a_random_draw_can_be_asked_for_again_by_name(photos):
    drawn = Noise("random", seed=3).draw(photos["Cat"])
    assert Noise(drawn.kind, drawn.severity, 3).draw(photos["Cat"]) == drawn


def test_random_follows_the_papers_flaw_rates():
    dot = Image.new("RGB", (1, 1))
    seen = Counter(Noise("random", seed=seed).draw(dot).kind for seed in range(4000))
    flaws = {
        ("motion-blur", "defocus-blur"): 41.0,
        ("bright",): 5.3,
        ("dark",): 5.6,
        ("crop",): 55.6,
        ("cutout",): 3.6,
        ("rotate", "flip"): 17.5,
    }
    for kinds, rate in flaws.items():
        assert sum(seen[kind] for kind in kinds) / 4000 == pytest.approx(rate / 128.6, abs=0.02)


@pytest.mark.parametrize("kind", GRADED)
def test_more_severity_changes_the_photo_more(photos, kind):
    cat = photos["Cat"]
    mild, middle, harsh = (distance(cat, add_noise(cat, kind, level)) for level in (0, 0.3, 1))
    assert mild < middle < harsh


@pytest.mark.parametrize(("kind", "gamma"), [("bright", 0.5), ("dark", 2)])
def test_exposure_follows_the_papers_formula(kind, gamma):
    noisy = add_noise(Image.new("RGB", (4, 4), (64, 64, 64)), kind, 1)
    assert noisy.getpixel((0, 0))[0] == pytest.approx(255 * (64 / 255) ** gamma, abs=1)


@pytest.mark.parametrize(("severity", "level"), [(0, 1), (1, 5)])
def test_defocus_matches_imgaugs_own_levels(photos, severity, level):
    photo = photos["Medicine"].resize((1296, 968))
    theirs = augmenters.imgcorruptlike.DefocusBlur(level)(image=np.asarray(photo))
    ours = add_noise(photo, "defocus-blur", severity)
    # Edges are compared, because imgaug's version rounds flat areas down by one.
    ours, theirs, sharp = (
        np.diff(np.asarray(each, float), axis=1) for each in (ours, theirs, photo)
    )
    assert distance(ours, theirs) < distance(sharp, theirs) / 3


@pytest.mark.parametrize(
    ("kind", "theirs"),
    [
        ("motion-blur", augmenters.MotionBlur(50, angle=-45, direction=0)),
        ("bright", augmenters.GammaContrast(0.5)),
        ("dark", augmenters.GammaContrast(2)),
        ("crop", augmenters.Crop(percent=(0.2, 0.1, 0.1, 0.2))),
        ("cutout", augmenters.Cutout(position=(0.375, 0.375), size=0.5, squared=False)),
        ("rotate", augmenters.Rotate(-45)),
        ("flip", augmenters.Flipud(1)),
    ],
)
def test_each_noise_gives_imgaugs_pixels(photos, kind, theirs):
    photo = photos["Cat"].resize((1296, 400))
    ours = Distortion(kind, 1, 0.25, 0.25).apply(photo)
    assert distance(ours, theirs(image=np.asarray(photo))) < 0.001


@pytest.mark.parametrize("kind", ["motion-blur", "defocus-blur"])
def test_blur_scales_with_the_photo(photos, kind):
    blur, size = Distortion(kind, 1, 0.2, 0.2), (240, 180)
    small = photos["Medicine"].resize(size)
    large = blur.apply(photos["Medicine"].resize((4000, 3000))).resize(size)
    assert distance(blur.apply(small), large) < distance(small, large) / 4


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_cutout_lies_inside_the_photo_where_it_is_said_to(across, down):
    cutout = Distortion("cutout", 1, across, down)
    rows, columns = np.nonzero(np.asarray(cutout.apply(Image.new("RGB", (200, 100))))[..., 0])
    assert len(rows) / 20_000 == pytest.approx(0.25, abs=0.01)
    assert columns.mean() == pytest.approx(50 + 100 * across, abs=2)
    assert rows.mean() == pytest.approx(25 + 50 * down, abs=2)


def test_crop_takes_a_fifth_from_the_sides_that_it_names():
    rows, columns = np.mgrid[:200, :200].astype(np.uint8)
    crop = Distortion("crop", 1, across=0, down=1)
    cropped = crop.apply(Image.fromarray(np.dstack([columns, rows, rows])))
    assert cropped.getpixel((0, 0))[:2] == (40, 0)
    assert cropped.getpixel((199, 199))[:2] == (199, 159)
    assert "20% is cut from the bottom and from the left" in crop.describe()


def test_rotation_reaches_45_degrees_and_flip_is_vertical(photos):
    photo = photos["Astronaut"]
    assert distance(Distortion("rotate", 1, 0, 0).apply(photo), photo.rotate(45)) < 5
    assert add_noise(photo, "flip") == photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3)])
@pytest.mark.parametrize("kind", KINDS)
def test_any_shape_keeps_its_size(kind, size):
    assert add_noise(Image.new("RGB", size, "red"), kind, 1).size == size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fog",), "Choose from: motion-blur"),
        (("dark", 1.5), "from 0 to 1"),
        (("dark", float("nan")), "from 0 to 1"),
        (("dark", "0.5"), "from 0 to 1"),
        (("dark", 0.5, -1), "whole number"),
        (("dark", 0.5, 1.5), "whole number"),
    ],
)
def test_wrong_settings_are_named(photos, arguments, cause):
    with pytest.raises(QacapError, match=cause):
        add_noise(photos["Cat"], *arguments)
