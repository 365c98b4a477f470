import numpy as np

from qacap.evidence.appearance import _load_descriptions, appearance


def photo_that_fits(**fits):
    """An embedding that fits a description of each thing so well, and no other description."""
    embeddings, names = _load_descriptions()
    wanted = np.zeros(len(names))
    for thing, fit in fits.items():
        wanted[next(at for at, each in enumerate(names) if thing in each)] = fit
    return np.linalg.lstsq(embeddings, wanted)[0].astype(np.float32)


def test_a_brand_counts_for_its_kind_too():
    assert appearance(photo_that_fits(Pepsi=0.15)) == ((), {"soda": 1, "Pepsi": 1})


def test_a_photo_that_fits_nothing_well_looks_like_nothing():
    assert appearance(photo_that_fits(Pepsi=0.02)) == ((), {})


def test_what_might_be_a_medicine_does_not_look_like_food():
    assert appearance(photo_that_fits(gum=0.15, medicine=0.137)) == ((), {})
    assert appearance(photo_that_fits(medicine=0.15)) == (("medicine",), {})


def test_what_might_be_a_chemical_is_warned_of_though_a_drink_fits_better():
    photo = photo_that_fits(Pepsi=0.15, **{"a cleaning chemical": 0.137})
    assert appearance(photo) == (("a cleaning chemical",), {})
