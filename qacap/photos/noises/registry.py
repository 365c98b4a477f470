"""Every kind of noise, and the mixes of them, by name."""

from qacap.photos.noises import camera, paper
from qacap.photos.noises.kind import NoiseKind

PAPER: dict[str, NoiseKind] = {
    "motion-blur": paper.MotionBlur(),
    "defocus-blur": paper.DefocusBlur(),
    "bright": paper.Gamma(0.5),
    "dark": paper.Gamma(2),
    "crop": paper.Crop(),
    "cutout": paper.Cutout(),
    "rotate": paper.Rotate(),
    "flip": paper.Flip(),
}
CAMERA: dict[str, NoiseKind] = {
    "shake": camera.Shake(),
    "out-of-focus": camera.OutOfFocus(),
    "low-light": camera.LowLight(),
    "glare": camera.Glare(),
    "quarter-turn": camera.QuarterTurn(),
    "finger": camera.Finger(),
}
HELD_OUT: dict[str, NoiseKind] = {
    "jpeg": camera.Jpeg(),
    "zoom-blur": camera.ZoomBlur(),
    "fog": camera.Fog(),
}
NOISE_KINDS = PAPER | CAMERA | HELD_OUT

# A mix gives each photo one of its kinds, in these proportions.
MIXES: dict[str, dict[str, float]] = {
    "random": paper.FLAW_RATES,
    "camera": dict.fromkeys(CAMERA, 1),
}
