"""The way of a photo: gather evidence, caption, calibrate, decide. See `describe_checked`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.evidence.gathering import PhotoEvidence, gather_evidence_of_each
from qacap.evidence.ocr import load_ocr
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.encoders.siglip_text import load_text_encoder
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner
from qacap.models.loading import Model, load_captioner
from qacap.models.runtime.lanes import side_by_side
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import Job, describe_with_each
from qacap.photos.opening import PhotoSource, open_photo
from qacap.safety.calibration import find_calibration
from qacap.safety.confidence import require_what_it_was_fitted_on, with_confidence
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.verdict import with_verdict


def describe_checked(
    captioners: Sequence["CheckedCaptioner"],
    jobs: Sequence[Job],
    written: Sequence[Sequence[Caption]] | None = None,
    on_evidence: Callable[[PhotoEvidence], None] = lambda evidence: None,
) -> list[list[Caption]]:
    """Caption each photo in each of its contexts, and decide what its user is told.

    The answer has a row for each context of each photo, and in it a caption for each captioner.
    A caller that has those rows already, from a cache or a file, gives them as `written`.
    Each photo's evidence goes to `on_evidence` before the captions, which take longer, are begun.
    """
    evidence = gather_evidence_of_each([photo for photo, _ in jobs])
    for each in evidence:
        on_evidence(each)
    written = written or describe_with_each([each.unchecked for each in captioners], jobs)
    of_rows = [each for each, (_, contexts) in zip(evidence, jobs, strict=True) for _ in contexts]
    checked = side_by_side(
        partial(each.check, caption, known)
        for row, known in zip(written, of_rows, strict=True)
        for each, caption in zip(captioners, row, strict=True)
    )
    return [checked[at : at + len(captioners)] for at in range(0, len(checked), len(captioners))]


def with_evidence(written: Caption, evidence: PhotoEvidence) -> Caption:
    """Attach to a caption what its verdict needs to know of the photo."""
    return replace(
        written,
        flaws=evidence.flaws,
        reading=evidence.reading,
        looks_like=evidence.looks_like,
        plain_colour=evidence.plain_colour,
    )


class Checker:
    """Turns what one model wrote into what its user is told."""

    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.calibration = calibration = find_calibration(model)
        if calibration:
            require_what_it_was_fitted_on(calibration)
        self._thresholds = policy.thresholds(calibration.held_out if calibration else [])

    def __call__(self, written: Caption, evidence: PhotoEvidence) -> Caption:
        caption = with_evidence(written, evidence)
        if self.calibration:
            caption = with_confidence(caption, evidence, self.calibration)
        return with_verdict(caption, self._thresholds)


class CheckedCaptioner(Captioner):
    """A captioner as users get it: calibrated, with the photo's flaws and a verdict."""

    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.unchecked, self.check = load_captioner(model), Checker(model, policy)
        self.name, self.fingerprint = self.unchecked.name, self.unchecked.fingerprint
        self.model, self.reads_context = model, self.unchecked.reads_context
        # Now rather than at the first photo, so that a server loads them before anyone waits.
        Regions(Runtime.best()).load()
        load_ocr()
        if self.check.calibration or self.reads_context:
            load_text_encoder(Runtime.best())

    def caption(self, image: PhotoSource, context: str = "") -> Caption:
        if isinstance(self.unchecked, FileCaptioner) and not isinstance(image, Image.Image):
            written = self.unchecked.find(Path(image)) or NOT_IN_FILE
            return describe_checked([self], [(open_photo(image), [context])], [[written]])[0][0]
        return super().caption(image, context)

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        return describe_checked([self], [(photo, [context])])[0][0]
