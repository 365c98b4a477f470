"""What the print in a photo shows of its flaws, more surely than the flaw detector can."""

from collections.abc import Mapping

from qacap.reading import PhotoReading

# These are rules, not fitted chances. Each sets a floor or a ceiling on the detector's figure.
_SHOWN, _RULED_OUT = 0.9, 0.1
_CLEAR_FROM = 0.95


def flaws_given_print(flaws: Mapping[str, float], reading: PhotoReading) -> dict[str, float]:
    known = dict(flaws)
    clear = [line for line in reading.lines if line.confidence >= _CLEAR_FROM and line.text[2:]]
    if reading.quarter_turns:
        known["rotation"] = max(flaws["rotation"], _SHOWN)
    elif reading.quarter_turns == 0:
        known["rotation"] = min(flaws["rotation"], _RULED_OUT)
    if any(line.cut_at for line in clear):
        known["framing"] = max(flaws["framing"], _SHOWN)
    # The captioner sees the dark photo, not the brightened one, and may make out nothing in it.
    if (clear or reading.codes) and not reading.was_brightened:
        known["unrecognisable"] = min(flaws["unrecognisable"], _RULED_OUT)
    return known
