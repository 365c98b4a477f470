"""SmolVLM with one adapter, as training and checkpoints see it."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar, cast

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from qacap.caption import Caption
from qacap.models.families.smolvlm.adapter import Adapter
from qacap.models.families.smolvlm.backbone import load_backbone
from qacap.models.families.smolvlm.decoder import Decoder
from qacap.models.families.smolvlm.generation import MAX_TOKENS, generate
from qacap.models.families.smolvlm.prompt import Prompt, padded
from qacap.models.families.smolvlm.settings import SmolVlmSettings
from qacap.models.network import Network, Prediction
from qacap.models.runtime.precision import Runtime
from qacap.models.tokens import to_caption

_NO_TARGET = -1


class SmolVlmNetwork(Network):
    settings_type: ClassVar[type[SmolVlmSettings]] = SmolVlmSettings
    settings: SmolVlmSettings
    weights: Adapter

    def __init__(self, settings: dict[str, Any], runtime: Runtime) -> None:
        self.settings = chosen = self.settings_type.parse(settings, "network")
        self.backbone = backbone = load_backbone(chosen.backbone, chosen.revision, runtime)
        self.weights = Adapter(backbone, chosen).to(backbone.device)
        self.restorer = getattr(self.weights, "restorer", None)
        self.encoder_id = f"{chosen.backbone}@{chosen.revision} {runtime.encoder_precision}"

    def encode(self, photo: Image.Image) -> Tensor:
        return self.backbone.encode_image(photo)

    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """All of a photo's captions follow one prompt, each blind to the others."""
        backbone = self.backbone
        prompts, present = padded(self.prompts(features, contexts))
        # The prompt's last token opens every caption, since it predicts the first word.
        shared, opening = prompts[:, :-1], prompts[:, -1:]
        length = shared.shape[1]
        packed = pad_sequence(
            [self._pack(texts) for texts in captions], batch_first=True, padding_value=_NO_TARGET
        )
        targets, caption_numbers, offsets = packed.to(backbone.device).unbind(-1)
        previous = backbone.embed(targets.roll(1, dims=1).clamp(min=0))
        embedded = torch.cat([shared, torch.where(offsets[..., None] == 0, opening, previous)], 1)

        order = torch.arange(embedded.shape[1], device=backbone.device)
        places = present.cumsum(1) - 1
        positions = torch.cat([places[:, :-1], places[:, -1:] + offsets], dim=1)
        owner = pad(caption_numbers, (length, 0))
        visible = (order < length) | (owner[:, :, None] == owner[:, None, :])
        unpadded = pad(present[:, :-1], (0, targets.shape[1]), value=True)
        mask = visible & unpadded[:, None] & (order[:, None] >= order)

        hidden = Decoder(backbone, [self.weights]).start(embedded, positions, mask[:, None])
        real = targets != _NO_TARGET
        return Prediction(
            latent=hidden[:, backbone.image_positions].float(),
            logits=backbone.head(hidden[:, length:][real]).float(),
            targets=targets[real],
        )

    def prompt(self, features: Tensor, context: str = "") -> Prompt:
        # The restorer is left out of training: it is fitted afterwards, on its own.
        if self.restorer and not self.weights.training:
            features = self.restorer(features[None])[0]
        return Prompt(self.backbone.prompt(features, self.settings.instruction))

    def prompts(self, features: Tensor, contexts: Sequence[str] = ()) -> list[Prompt]:
        return list(map(self.prompt, features, contexts or [""] * len(features)))

    def decode(
        self, features: Tensor, peers: Sequence[Network] = (), contexts: Sequence[str] = ()
    ) -> list[list[Caption]]:
        networks = [self, *cast(Sequence[SmolVlmNetwork], peers)]
        prompts = [each for network in networks for each in network.prompts(features, contexts)]
        answers = generate(self.backbone, [network.weights for network in networks], prompts)
        captions = [
            prompt.reading.noted_on(to_caption(answer, self.backbone.tokenizer.decode))
            for answer, prompt in zip(answers, prompts, strict=True)
        ]
        return [captions[at : at + len(features)] for at in range(0, len(captions), len(features))]

    def decodes_with(self, other: Network) -> bool:
        return (
            isinstance(other, SmolVlmNetwork)
            and other.backbone is self.backbone
            and other.encoder_id == self.encoder_id
            and other._shape == self._shape
        )

    @property
    def _shape(self) -> tuple[str, int, int]:
        return self.settings.instruction, self.settings.rank, self.settings.first_layer

    def _pack(self, texts: Sequence[str]) -> Tensor:
        """One row for each token: its id, its caption's number and its place in that caption."""
        rows = []
        for number, text in enumerate(texts):
            tokens = [*self.backbone.tokenize(f" {_as_sentence(text)}"), self.backbone.end_token]
            rows += [(token, number, at) for at, token in enumerate(tokens[: MAX_TOKENS + 1])]
        return torch.tensor(rows)


def _as_sentence(text: str) -> str:
    """Even out spacing, capital and full stop, or the model learns to doubt all three."""
    text = re.sub(r" (?=[.,;:!?]|'s\b)", "", " ".join(text.split()))
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
