"""What beam search and training need of a recurrent decoder."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from qacap.models.families.recurrent.dropout import Dropout

# What the decoder attends to. It is worked out once for each photo.
Memory = tuple[Tensor, ...]
# Each is (photos, rows, width), and the last predicts the next word. A photo's rows are its
# captions, or its beams.
State = tuple[Tensor, ...]
Start = tuple[Memory, State]


class WordDecoder(nn.Module, ABC):
    embedding: nn.Embedding
    output: nn.Linear
    dropout: Dropout

    @abstractmethod
    def step(self, memory: Memory, state: State, embedded: Tensor) -> tuple[State, Tensor]:
        """Read a word in each row, and give the new state and attention (photos, rows, places)."""

    def embed(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.embedding(words))
        return embedded

    def logits(self, predicting: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dropout(predicting))
        return logits.float()
