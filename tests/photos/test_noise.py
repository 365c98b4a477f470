import re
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
from qacap.photos.noises.paper import Crop
from qacap.photos.opening import photo_hash

GRADED = [kind for kind in KINDS if kind not in ("flip", "quarter-turn", "random", "camera")]
CUTS = Crop().cuts(Distortion("crop", 1, 0.25, 0.25).draw)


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


@pytest.mark.parametrize("mix", ["random", "camera"])
def test_a_mixs_draw_can_be_asked_for_again_by_name(photos, mix):
    drawn = Noise(mix, seed=3).draw(photos["Cat"])
    assert Noise(drawn.kind, drawn.severity, 3).draw(photos["Cat"]) == drawn


def test_random_follows_the_papers_flaw_rates():
    dot = Image.new("RGB", (1, 1))
    seen = Counter(Noise("random", seed=seed).draw(dot).kind for seed in range(4000))
    flaws = {
        ("motion-blur", "defocus-blur"): 41.0,
        ("bright", "dark"): 5.3 + 5.6,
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
        ("motion-blur", augmenters.MotionBlur(50, angle=-45, direction=-0.5)),
        ("bright", augmenters.GammaContrast(0.5)),
        ("dark", augmenters.GammaContrast(2)),
        (
            "crop",
            augmenters.Crop(percent=tuple(CUTS[s] for s in ("top", "right", "bottom", "left"))),
        ),
        ("rotate", augmenters.Rotate(-45)),
        ("flip", augmenters.Flipud(1)),
    ],
)
def test_each_noise_gives_imgaugs_pixels(photos, kind, theirs):
    photo = photos["Cat"].resize((1296, 400))
    ours = Distortion(kind, 1, 0.25, 0.25).apply(photo)
    assert distance(ours, theirs(image=np.asarray(photo))) < 0.001


@pytest.mark.parametrize("kind", ["motion-blur", "defocus-blur", "shake", "out-of-focus"])
def test_blur_scales_with_the_photo(photos, kind):
    blur, size = Distortion(kind, 1, 0.2, 0.2), (240, 180)
    small = photos["Medicine"].resize(size)
    large = blur.apply(photos["Medicine"].resize((4000, 3000))).resize(size)
    assert distance(blur.apply(small), large) < distance(small, large) / 4


def drawn_views(photo, kinds):
    draws = (Noise("random", seed=seed).draw(photo) for seed in range(1500))
    if len(kinds) == 1:
        draws = (Noise(kinds[0], seed=seed).draw(photo) for seed in range(600))
    return [np.asarray(each.apply(photo)) for each in draws if each.kind in kinds]


def area_kept(ramp):
    return np.ptp(ramp[..., 0]) * float(np.ptp(ramp[..., 1])) / 99**2


@pytest.mark.parametrize(
    ("kinds", "theirs", "figure", "within"),
    [
        (["crop"], augmenters.Crop(percent=(0, 0.2), seed=0), area_kept, 0.02),
        (
            ["cutout"],
            augmenters.Cutout(size=(0.1, 0.5), squared=False, seed=0),
            lambda view: np.mean(view[..., 2] == 128),
            0.015,
        ),
        (
            ["bright", "dark"],
            augmenters.GammaContrast((0.5, 2), seed=0),
            lambda view: view[0, 0, 2] / 255,
            0.04,
        ),
    ],
)
def test_left_to_chance_a_noise_has_the_quartiles_of_imgaugs(kinds, theirs, figure, within):
    ramp = np.dstack([*np.mgrid[:100, :100], np.full((100, 100), 200)]).astype(np.uint8)
    ours, theirs = (
        np.percentile(list(map(figure, views)), [25, 50, 75])
        for views in (drawn_views(Image.fromarray(ramp), kinds), theirs(images=[ramp] * 1000))
    )
    assert ours == pytest.approx(theirs, abs=within)


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_cutout_hides_as_much_as_it_says(across, down):
    cutout = Distortion("cutout", 1, across, down)
    hidden = np.mean(np.asarray(cutout.apply(Image.new("RGB", (400, 300)))) > 0)
    assert int(re.search(r"(\d+)%", cutout.describe())[1]) == pytest.approx(100 * hidden, abs=1)


@given(st.floats(0, 1))
def test_crop_takes_a_fifth_from_the_side_that_it_names(across):
    rows, columns = np.mgrid[:200, :200].astype(np.uint8)
    crop = Distortion("crop", 1, across, down=1)
    cropped = crop.apply(Image.fromarray(np.dstack([columns, rows, rows])))
    (left, top, _), (right, bottom, _) = cropped.getpixel((0, 0)), cropped.getpixel((199, 199))
    cuts = {"left": left, "top": top, "right": 199 - right, "bottom": 199 - bottom}
    assert cuts[re.search(r"20% is cut from the (\w+)", crop.describe())[1]] == 40


def test_rotation_reaches_45_degrees_and_flip_is_vertical(photos):
    photo = photos["Astronaut"]
    assert distance(Distortion("rotate", 1, 0, 0).apply(photo), photo.rotate(45)) < 5
    assert add_noise(photo, "flip") == photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3)])
@pytest.mark.parametrize("kind", KINDS)
def test_any_shape_keeps_its_size(kind, size):
    photo = Image.new("RGB", size, "red")
    is_turned = Noise(kind).draw(photo).kind == "quarter-turn"
    assert add_noise(photo, kind, 1).size in ([size, size[::-1]] if is_turned else [size])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("smudge",), "Choose from: motion-blur"),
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
