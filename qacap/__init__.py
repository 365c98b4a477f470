"""See whether an image captioner can be trusted with a blind person's photo.

The names in `__all__` are the whole public interface. Every other submodule is internal.
"""

from qacap import study
from qacap.caption import Caption, Captioner, Word
from qacap.errors import QacapError
from qacap.interface import evaluate, load, score, table
from qacap.photos.noise import add_noise
from qacap.threads import let_idle_threads_sleep

__all__ = [
    "Caption",
    "Captioner",
    "QacapError",
    "Word",
    "add_noise",
    "evaluate",
    "load",
    "score",
    "study",
    "table",
]

let_idle_threads_sleep()
