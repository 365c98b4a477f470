"""SmolVLM given a question, and the print that was read in the photo."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import prod

import torch
from torch import Tensor

from qacap.caption import UNANSWERABLE, Caption
from qacap.context import split_question
from qacap.errors import SettingError
from qacap.models.families.smolvlm.adapter import Adapter
from qacap.models.families.smolvlm.backbone import CELLS
from qacap.models.families.smolvlm.caption_network import SmolVlmNetwork
from qacap.models.families.smolvlm.generation import Prompt, generate
from qacap.models.families.smolvlm.network_settings import QuestionSettings
from qacap.models.network import Prediction
from qacap.models.tokens import Token, as_sentence, to_caption, without_loops

_MOST_TOKENS = 12


class QuestionNetwork(SmolVlmNetwork):
    """It always writes its best answer, and gives beside it the chance that there is none."""

    settings_type = QuestionSettings
    settings: QuestionSettings
    reads_context = takes_questions = True
    most_tokens = _MOST_TOKENS

    def predict(
        self, features: Tensor, captions: Sequence[Sequence[str]], contexts: Sequence[str] = ()
    ) -> Prediction:
        """One photo at a time on a processor, where padding would add half to the work."""
        predict = super().predict
        if features.device.type != "cpu":
            return predict(features, captions, contexts)
        parts = [
            predict(photo[None], [answers], [context])
            for photo, answers, context in zip(features, captions, contexts, strict=True)
        ]
        return Prediction(
            latent=torch.cat([part.latent for part in parts]),
            logits=torch.cat([part.logits for part in parts]),
            targets=torch.cat([part.targets for part in parts]),
        )

    def prompt(self, features: Tensor, context: str = "") -> Prompt:
        question, printed = split_question(context)
        if not question:
            raise SettingError("This checkpoint answers questions, and writes no captions.")
        text = f"Text in the image: {printed}\n" * bool(printed) + f"{question}\n"
        tokens = self.backbone.tokenize_as_data(text)
        return Prompt(self.backbone.prompt(features[:CELLS], self.settings.instruction, tokens))

    def _write(self, adapters: Sequence[Adapter], prompts: Sequence[Prompt]) -> list[Caption]:
        declining = self.backbone.tokenize(f" {as_sentence(UNANSWERABLE)}")[0]
        written, chances = generate(
            self.backbone, adapters, prompts, self.settings.beam, _MOST_TOKENS, declining
        )
        return list(map(self._as_answer, written, chances))

    def _as_answer(self, tokens: Sequence[Token], unanswerable: float) -> Caption:
        answer = without_loops(to_caption(tokens, self.backbone.tokenizer.decode))
        # People's answers are in lower case, with no full stop.
        words = tuple(
            replace(word, text=text)
            for word in answer.words
            if (text := re.sub(r"[.,;:!?]+$", "", word.text.lower()))
        )
        return Caption(
            " ".join(word.text for word in words),
            prod(token.probability for token in tokens),
            words,
            unanswerable=unanswerable,
        )
