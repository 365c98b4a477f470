"""From the reply of a chat endpoint to a caption. A refusal becomes an empty caption."""

import re
from contextlib import suppress
from math import exp
from typing import Any

from qacap.caption import Caption
from qacap.models.tokens import Token, to_caption

# Some servers leave a reasoning model's notes in its answer.
_THINKING = re.compile(r"\s*<think>.*?(?:</think>|$)", re.DOTALL)
# The whole reply must be the refusal: "I can't identify people, but I see a man" is an answer.
_REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)?[,.!]? ?(?:but )?I(?: can ?not| can['’]t|"
    r" won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help|assist|comply|describe|provide|process)"
    r"(?: (?!but\b|however\b)[\w'’]+){0,10}[.!]?",
    re.IGNORECASE,
)
_LOWEST_LOG_PROBABILITY = -30  # OpenAI writes -9999 for a token outside its top 20
# Joining tokens into words takes time that grows with the square of their number.
_MOST_TOKENS_SCORED = 2048


def caption_from_reply(reply: Any) -> Caption:
    """Read a chat completion. A reply of another shape raises whatever indexing it raises."""
    choice = reply["choices"][0]
    message = choice["message"]
    content = message.get("content") or ""
    if isinstance(content, list):
        content = " ".join(part["text"] for part in content if part.get("type") == "text")
    thinking = _THINKING.match(content)
    text = _one_line(content[thinking.end() :] if thinking else content)
    if refusal := message.get("refusal") or (_REFUSAL.fullmatch(text) and text):
        return Caption("", notice=f"No answer. The model refused: {_one_line(refusal)}")
    if choice.get("finish_reason") == "content_filter":
        return Caption("", notice="No answer: the endpoint's content filter stopped it.")
    if not text:
        return Caption("", notice="No answer: the reply was empty.")
    # Log probabilities are a bonus, and servers differ in their shape.
    with suppress(LookupError, TypeError, ValueError):
        scored = _with_confidences(choice["logprobs"]["content"][:_MOST_TOKENS_SCORED])
        if scored.text == text:
            return scored
    return Caption(text)


def _with_confidences(entries: list[dict[str, Any]]) -> Caption:
    # One letter can be split between two tokens, and then only `bytes` spells it.
    pieces = [bytes(list(each.get("bytes") or each["token"].encode())) for each in entries]
    tokens = [
        Token(at, exp(min(0, max(_LOWEST_LOG_PROBABILITY, each["logprob"]))))
        for at, each in enumerate(entries)
    ]
    return to_caption(
        tokens, lambda ids: b"".join(pieces[at] for at in ids).decode(errors="replace")
    )


def _one_line(text: str) -> str:
    # JSON can spell half of a character, which no file can store.
    return " ".join(text.encode(errors="replace").decode().split())
