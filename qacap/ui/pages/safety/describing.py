"""One photo's answers, in the form that the safety page's script keeps."""

import math
from typing import Any

from PIL import Image

from qacap.caption import Caption
from qacap.safety.policy import Thresholds
from qacap.safety.review import app_outcome
from qacap.safety.verdict import reason, with_verdict
from qacap.ui.services import Services
from qacap.ui.shell.pictures import photo_uri

_THUMBNAIL_SIDE = 320
# A confidence is above both thresholds, between them, or below both.
_SIDES = {
    "sure": Thresholds(0, 0),
    "doubtful": Thresholds(0, math.inf),
    "unsure": Thresholds(math.inf, math.inf),
}


def describe(services: Services, photo: Image.Image, model: str) -> dict[str, Any]:
    """The answer of one of qacap's models."""
    written = services.views.answer_once(photo, model, services.worker)
    answer = _answer(written.caption) | {"weights": written.fingerprint[:12]}
    return {"thumbnail": photo_uri(photo, _THUMBNAIL_SIDE), "answer": answer}


def check(services: Services, photo: Image.Image, text: str) -> dict[str, Any]:
    """Another app's answer, set against what qacap finds in the photo."""
    caption = services.worker.submit(lambda: _checked(photo, text)).result()
    answer = _answer(caption) | {"is_ready_made": True, "outcome": app_outcome(caption)}
    return {"thumbnail": photo_uri(photo, _THUMBNAIL_SIDE), "answer": answer}


def _checked(photo: Image.Image, text: str) -> Caption:
    # Here, so that the page can be served before torch has loaded.
    from qacap.engine import with_evidence
    from qacap.evidence.gathering import gather_evidence

    return with_evidence(Caption(text), gather_evidence(photo))


def _answer(caption: Caption) -> dict[str, Any]:
    told = {side: with_verdict(caption, thresholds) for side, thresholds in _SIDES.items()}
    return {
        "text": caption.text,
        "confidence": caption.confidence if caption.is_calibrated else None,
        "told": {
            side: {"verdict": c.verdict, "reason": reason(c), "message": c.message}
            for side, c in told.items()
        },
        "reading": caption.reading.text.splitlines() if caption.reading else [],
    }
