"""SigLIP's text encoder, which tells how well a sentence fits a photo."""

from functools import lru_cache

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize

from qacap.models.encoders.siglip import REPO, REVISION, read_layers, read_norm
from qacap.models.runtime.precision import Runtime
from qacap.models.runtime.pretrained import PretrainedWeights
from qacap.threads import once

_NAME = "text_model"
_PADDING = "</s>"


class TextEncoder:
    def __init__(self, weights: PretrainedWeights) -> None:
        self._words = weights.tensor(f"{_NAME}.embeddings.token_embedding.weight", dtype=torch.half)
        self._positions = weights.tensor(f"{_NAME}.embeddings.position_embedding.weight")
        self._layers = read_layers(weights, _NAME)
        self._norm = read_norm(weights, f"{_NAME}.final_layer_norm")
        self._head = weights.float_linear(f"{_NAME}.head")
        # It was trained to read the padding too, and to answer at the last place.
        self._tokenizer = tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        length = len(self._positions)
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(_PADDING))

    def __call__(self, text: str) -> Tensor:
        """A unit vector."""
        hidden = self._words[self._tokenizer.encode(text).ids][None] + self._positions
        for layer in self._layers:
            hidden = layer(hidden)
        return normalize(self._head(self._norm(hidden[:, -1])).float())[0].cpu()


@lru_cache(maxsize=1024)  # models often agree, with each other and across noises
def embed_text(text: str) -> Tensor:
    """Embed a text as a unit vector that can be compared with a photo's: (768,)."""
    return load_text_encoder(Runtime.best())(text)


@once
def load_text_encoder(runtime: Runtime) -> TextEncoder:
    """Load SigLIP's text encoder, once for each runtime."""
    return TextEncoder(PretrainedWeights(REPO, REVISION, runtime))
