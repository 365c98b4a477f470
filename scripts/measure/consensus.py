"""A candidate signal: how close a caption is to what people would probably write of the photo.

A caption can fit a photo and still miss what people would say of it. Two linear maps, fitted to
people's captions of training photos, take SigLIP's embeddings into the sentence encoder's space:
one from a photo to the mean meaning of its captions, and one from a sentence to its own meaning.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV
from tqdm import tqdm

from qacap.data import read_split
from qacap.evaluation.examples import mixed_views
from qacap.evidence.gathering import DataSetEvidence
from qacap.metrics.tokenizer import tokenize
from qacap.models.encoders.minilm import sentence_vector
from qacap.models.encoders.siglip_text import embed_text

_PENALTIES = np.logspace(-3, 1, 9)


class Consensus:
    def __init__(self, folders: Sequence[Path], limit: int) -> None:
        views = [
            (photo, change)
            for folder in folders
            for change, photos in mixed_views(read_split(folder, "train", limit)).items()
            for photo in photos
        ]
        source = DataSetEvidence()
        photo_rows, mean_meanings, text_rows, own_meanings = [], [], [], []
        for photo, change in tqdm(views, "Consensus", mininterval=10):
            meanings = [
                sentence_vector(" ".join(tokenize(text))).numpy() for text in photo.captions
            ]
            photo_rows.append(source.get(photo.path, change).embedding)
            mean_meanings.append(np.mean(meanings, axis=0))
            text_rows.append(embed_text(photo.captions[0]).numpy())
            own_meanings.append(meanings[0])
        self._of_photo = RidgeCV(_PENALTIES).fit(photo_rows, mean_meanings)  # (768,) -> (384,)
        self._of_text = RidgeCV(_PENALTIES).fit(text_rows, own_meanings)

    def measure(self, text: str, embedding: NDArray[np.float32]) -> dict[str, float]:
        (expected,) = self._of_photo.predict([embedding])
        (meant,) = self._of_text.predict([embed_text(text).numpy()])
        return {"consensus": float(expected @ meant)}
