"""See whether an image captioner can be trusted with a blind person's photo.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

import os

from qacap.caption import Caption, Captioner, Word
from qacap.errors import QacapError
from qacap.photos.noise import add_noise
from qacap.threads import let_idle_threads_sleep

__all__ = ["Caption", "Captioner", "QacapError", "Word", "add_noise", "load"]

let_idle_threads_sleep()


def load(model: str | os.PathLike[str]) -> Captioner:
    """Load a shipped model such as `dualnet`, or a checkpoint folder. Its base downloads once."""
    # Imported here so that `import qacap` does not wait for torch.
    from qacap.pipeline import CheckedCaptioner

    return CheckedCaptioner(model)
