"""Captioners as users get them: calibrated, with the photo's flaws and a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from PIL import Image

from qacap.caption import Caption, Captioner
from qacap.evidence.flaw_detector import shipped_detector
from qacap.evidence.gathering import PhotoEvidence, gather_evidence
from qacap.models.encoders.siglip_regions import Regions
from qacap.models.encoders.siglip_text import load_text_encoder
from qacap.models.loading import Model, load_captioner
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import Job, describe_with_each
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import DEFAULT_POLICY, Policy
from qacap.safety.signals import read_signals
from qacap.safety.verdict import with_verdict


class Checker:
    """Turns what one model wrote into what its user is told."""

    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.calibration = calibration = find_calibration(model)
        self._thresholds = policy.thresholds(calibration.held_out if calibration else [])

    def __call__(self, written: Caption, look: PhotoEvidence) -> Caption:
        caption = replace(written, flaws=shipped_detector().flaws(look))
        if self.calibration:
            caption = self.calibration.apply(caption, *read_signals(caption, look))
        return with_verdict(caption, self._thresholds)


class CheckedCaptioner(Captioner):
    def __init__(self, model: Model, policy: Policy = DEFAULT_POLICY) -> None:
        self.unchecked, self.check = load_captioner(model), Checker(model, policy)
        self.name, self.fingerprint = self.unchecked.name, self.unchecked.fingerprint
        self.reads_context = self.unchecked.reads_context
        # Now rather than at the first photo, so that a server loads them before anyone waits.
        Regions(Runtime.best()).load()
        if self.check.calibration or self.reads_context:
            load_text_encoder(Runtime.best())

    def describe(self, photo: Image.Image) -> Caption:
        return self.describe_in_context(photo, "")

    def describe_in_context(self, photo: Image.Image, context: str) -> Caption:
        return describe_checked([self], [(photo, [context])])[0][0]


def describe_checked(
    captioners: Sequence[CheckedCaptioner], jobs: Iterable[Job]
) -> list[list[Caption]]:
    """For each context of each photo, a caption from each captioner. No photo is held."""
    looks: list[PhotoEvidence] = []

    def looked_at() -> Iterator[Job]:
        for photo, contexts in jobs:
            looks.extend([gather_evidence(photo)] * len(contexts))
            yield photo, contexts

    written = describe_with_each([each.unchecked for each in captioners], looked_at())
    return [
        [each.check(caption, look) for each, caption in zip(captioners, captions, strict=True)]
        for captions, look in zip(written, looks, strict=True)
    ]
