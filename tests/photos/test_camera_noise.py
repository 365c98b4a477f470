"""The camera's ranges, measured from pixels. Published figures depend on their staying put."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter

from qacap import add_noise
from qacap.photos.light import as_light
from qacap.photos.noise import Distortion, Noise
from qacap.photos.noises.camera import Shake
from qacap.photos.noises.kind import Draw


def grey(level, size=(600, 400)):
    return Image.new("RGB", size, (level,) * 3)


def test_camera_is_an_even_mix():
    seen = Counter(Noise("camera", seed=seed).draw(grey(0, (1, 1))).kind for seed in range(1800))
    kinds = ["shake", "out-of-focus", "low-light", "glare", "quarter-turn", "finger"]
    assert seen == pytest.approx(dict.fromkeys(kinds, 300), abs=50)


@pytest.mark.parametrize(("severity", "length"), [(0, 40), (1, 90)])
@given(across=st.floats(0, 1), down=st.floats(0, 1))
def test_a_shake_is_one_path_of_its_length(severity, length, across, down):
    path = Shake().path(Draw(Shake().amount(severity), across, down), 1000)
    assert path.sum() == pytest.approx(1, abs=1e-4)
    # A smoothed line of any shape is as dim as it is long.
    smooth = gaussian_filter(np.pad(path, 8), 1.5)
    assert 1 / (smooth**2).sum() / (2 * np.sqrt(np.pi) * 1.55) == pytest.approx(length, rel=0.1)


@pytest.mark.parametrize(("severity", "radius"), [(0, 12), (1, 28)])
def test_out_of_focus_spreads_light_and_not_levels_over_its_disc(severity, radius):
    edge = grey(0, (1000, 64))
    edge.paste("white", (500, 0, 1000, 64))
    row = np.asarray(add_noise(edge, "out-of-focus", severity))[32, :, 1]
    assert row[499:501].mean() == pytest.approx(188, abs=3)  # half the light, which is not 128
    assert 500 - np.argmax(row > 4) == pytest.approx(radius, abs=1.5)


@pytest.mark.parametrize(
    ("kind", "severity", "level", "times"),
    [
        ("low-light", 0, 255, 0.03),
        ("low-light", 1, 255, 0.003),
        ("glare", 0, 50, 6),
        ("glare", 1, 50, 20),
    ],
)
def test_exposure_multiplies_the_light(kind, severity, level, times):
    spoiled = Distortion(kind, severity, across=0, down=0).apply(grey(level))
    assert as_light(spoiled).mean() / as_light(grey(level)).mean() == pytest.approx(times, rel=0.04)


def test_less_light_is_grainier():
    mild, harsh = (as_light(add_noise(grey(200), "low-light", each)) for each in (0, 1))
    assert harsh.std() / harsh.mean() > 2 * mild.std() / mild.mean() > 0.02


@pytest.mark.parametrize(
    ("across", "said", "corner"), [(0, "left", (5, 95)), (1, "right", (45, 5))]
)
def test_a_quarter_turn_goes_the_way_that_it_says(across, said, corner):
    photo = grey(0, (100, 50))
    photo.paste("white", (0, 0, 16, 16))
    turn = Distortion("quarter-turn", 0, across, 0)
    assert said in turn.describe()
    assert min(turn.apply(photo).getpixel(corner)) > 240


@pytest.mark.parametrize("across", [0.1, 0.3, 0.6, 0.9])
def test_a_finger_comes_from_the_edge_that_it_names(across):
    finger = Distortion("finger", 0.5, across, 0.5)
    blue = np.asarray(finger.apply(grey(255)))[..., 2]
    edges = {"left": blue[:, 0], "right": blue[:, -1], "top": blue[0], "bottom": blue[-1]}
    assert finger.describe().endswith(f"{min(edges, key=lambda edge: edges[edge].mean())}.")
