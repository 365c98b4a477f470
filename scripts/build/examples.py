"""Choose the gallery's cases, and caption the example photos for it and for the example study.

Run it again when the shipped weights, their calibrations, the noises or the photos change.
It needs no Gradio, so it can run on a machine that has only the models' packages.
"""

import csv
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import click
from PIL import Image
from tqdm import tqdm

from qacap.compare import CaptionComparison, Comparer
from qacap.models.runtime.precision import Runtime
from qacap.photos.noise import VIEWS_VERSION, Noise, open_view
from qacap.photos.noises.registry import CAMERA
from qacap.photos.opening import no_longer_than, open_photo, photo_hash
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS, example_photos
from qacap.ui.captioning.gallery import Gallery, calibration_hashes, view_key, write_gallery
from qacap.ui.captioning.pairs import CONTEXT_PAIRS, GALLERY_PAIR, PAIRS
from scripts.build.gallery_cases import Candidate, choose_cases

REFERENCES = Path(__file__).with_name("example_references.json")
# The middle of each noise's range.
SEVERITY = 0.5
STUDY_LONG_SIDE = 640

Photos = Mapping[str, Image.Image]
# A photo's name, its noise, the pair's name and the context.
Job = tuple[str, Noise | None, str, str]


def gallery_jobs(gallery: Gallery, photos: Photos) -> Iterator[Job]:
    """Everything that the gallery holds captions for."""
    for name in photos:
        yield from ((name, None, pair, "") for pair in PAIRS)
        yield from ((name, noise, GALLERY_PAIR, "") for noise in gallery.noises)
    for case, pair in product(gallery.cases, PAIRS):
        yield case.photo, case.noise, pair, ""
    for name, pair in product(EXAMPLE_CONTEXTS, CONTEXT_PAIRS):
        yield name, None, pair, EXAMPLE_CONTEXTS[name]


class ExampleCaptions:
    """Captions each view of an example once."""

    def __init__(self, photos: Photos) -> None:
        self.photos = photos
        self.written: dict[str, CaptionComparison] = {}
        self.comparers = {name: Comparer(p.models) for name, p in (PAIRS | CONTEXT_PAIRS).items()}

    def get(self, name: str, noise: Noise | None, pair: str, context: str) -> CaptionComparison:
        photo = self.photos[name]
        key = view_key(photo_hash(photo), noise.draw(photo) if noise else None, pair, context)
        if key not in self.written:
            self.written[key] = self.comparers[pair].compare(open_view(photo, noise), context)
        return self.written[key]


def build_gallery(captions: ExampleCaptions, noises: Sequence[Noise]) -> None:
    references = json.loads(REFERENCES.read_bytes())["references"]
    candidates = []
    for name, noise in tqdm(list(product(references, noises)), "Candidates"):
        texts = [each.caption.text for each in captions.get(name, noise, GALLERY_PAIR, "").answers]
        candidate = Candidate.judge(name, noise, texts, references[name])
        tqdm.write("\t".join([candidate.outcome, name, noise.kind, *texts]))
        candidates.append(candidate)
    gallery = Gallery(
        cases=choose_cases(candidates),
        photos=list(references),
        noises=list(noises),
        outcomes=Counter(each.outcome for each in candidates),
        views_version=VIEWS_VERSION,
        runtime=str(Runtime.best()),
        calibrations=calibration_hashes(),
    )
    for job in tqdm(list(gallery_jobs(gallery, captions.photos)), "Gallery"):
        captions.get(*job)
    write_gallery(gallery, captions.written)


def build_study(photos: Photos, comparer: Comparer) -> None:
    # Here, so that the gallery alone needs no database library.
    from qacap.study.creation.example import FOLDER, SETTINGS
    from qacap.study.design import CLEAN

    noise = Noise("motion-blur", SETTINGS.severity, SETTINGS.seed)
    rows = [["image", "noise", "system", "caption", "confidence"]]
    for name, photo in tqdm(photos.items(), "Study"):
        file = FOLDER / "photos" / f"{name.lower().replace(' ', '-')}.jpg"
        no_longer_than(photo, STUDY_LONG_SIDE).save(file, quality=85)
        for condition, change in {CLEAN: None, noise.kind: noise}.items():
            for answer in comparer.compare(open_view(file, change)).answers:
                text, confidence = answer.caption.text, f"{answer.caption.confidence:.3f}"
                rows.append([file.name, condition, answer.model, text, confidence])
    with (FOLDER / "captions.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(rows)


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["gallery", "study"]), help="Build just one of the two.")
@click.option(
    "--save-photos",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the example photos to this folder, and stop.",
)
@click.option(
    "--photos",
    "saved",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read them from such a folder. Another machine's Pillow may draw other pixels.",
)
def main(only: str | None, save_photos: Path | None, saved: Path | None) -> None:
    if save_photos:
        save_photos.mkdir(parents=True, exist_ok=True)
        for name, photo in example_photos().items():
            photo.save(save_photos / f"{name}.png")
        return
    files = sorted(saved.glob("*.png")) if saved else []
    captions = ExampleCaptions({file.stem: open_photo(file) for file in files} or example_photos())
    if only != "study":
        build_gallery(captions, [Noise(kind, SEVERITY) for kind in CAMERA])
    if only != "gallery":
        build_study(captions.photos, captions.comparers[GALLERY_PAIR])


if __name__ == "__main__":
    main()
