"""What beam search and training need of a recurrent decoder."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from qacap.models.families.recurrent.dropout import Dropout

Seen = tuple[Tensor, ...]
# Each is photos by rows by width, and the last predicts the next word. A photo's rows are its
# captions, or its beams.
State = tuple[Tensor, ...]
Start = tuple[Seen, State]


class WordDecoder(nn.Module, ABC):
    embedding: nn.Embedding
    output: nn.Linear
    dropout: Dropout

    @abstractmethod
    def step(self, seen: Seen, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        """Read one word in each row. Also gives the attention that chooses the next."""

    def embed(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.embedding(words))
        return embedded

    def logits(self, predicting: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dropout(predicting))
        return logits.float()
