"""From a chat endpoint's reply to a caption. Only a whole answer about the photo becomes one."""

import re
from contextlib import suppress
from math import exp
from typing import Any

from qacap.caption import Caption
from qacap.models.tokens import Token, to_caption

FILTERED = Caption("", notice="No answer: the endpoint's content filter stopped it.")
TOO_LONG = Caption("", notice="No answer: the reply was cut off at the limit of tokens.")
BROKEN_OFF = Caption("", notice="No answer: the reply was cut off by an error at the endpoint.")
_SAW_NO_PHOTO = Caption("", notice="No answer: the model says that it cannot see the photo.")

# Each server has its own values of `finish_reason`, and Gemini passes on those of its own API.
_UNFINISHED = {
    "content.?filter|safety|recitation|blocklist|prohibited|spii|sensitive": FILTERED,
    "length|max_tokens": TOO_LONG,
    "error|abort|insufficient|other": BROKEN_OFF,
}
# Some servers leave a model's reasoning in its answer. Its opening tag may be in the prompt.
_REASONING = r"think|thinking|thought|reasoning"
_REASONING_START = re.compile(
    rf"[<◁\[](?:{_REASONING})[>▷\]]|<\|begin_of_thought\|>|<\|channel\|?>", re.IGNORECASE
)
_REASONING_END = re.compile(
    rf"[<◁\[]/(?:{_REASONING})[>▷\]]|<\|end_of_thought\|>|<channel\|>|final<\|message\|>",
    re.IGNORECASE,
)
_BAR = r"[|\uff5c]"  # DeepSeek's is the wide one
_END_OF_TURN = re.compile(
    rf"<{_BAR}(?:im_end|eot_id|eot|end|end.?of.?(?:text|turn|sentence)|user){_BAR}>"
    r"|<end_of_(?:turn|utterance)>|<turn\|>|</s>|<eos>"
)
_CONTROL_TOKEN = re.compile(
    r"(?:<\|im_start\|>|<start_of_turn>)(?:assistant|model)\b|"
    rf"<{_BAR}[^<>\s]{{1,40}}>|<[^<>\s]{{1,40}}{_BAR}>|\[/?INST\]|"
    r"</?(?:s|answer|bos|eos|pad|unk|image|unused\d+|loc_?\d+|(?:start|end)_of_\w+|fake_token\w+)>"
)
# The whole reply must be the refusal: "I can't identify people, but I see a man" is an answer.
_CANNOT = r"I(?: can ?not| can't| won't|(?:'m| am) (?:unable|not able) to)"
_PREAMBLE = (
    r"(?:(?:sure|of course|certainly|hello|hi|unfortunately|but|however|and|so|I apologi[sz]e|"
    r"(?:I'm |I am )?(?:sorry|afraid)|I(?:'d| would) (?:be \w+|love) to(?: \w+){1,8}?|"
    r"(?:as|I'm|I am) an?(?: [\w-]+){0,3}? (?:AI|model|assistant)|"
    r"it (?:seems|looks|appears)(?: like| that| as if| as though)?)[,.!:]? ){0,6}"
)
_REFUSAL = re.compile(
    rf"{_PREAMBLE}{_CANNOT} (?:help|assist|comply|describe|provide|process)"
    r"(?: (?!but\b|however\b)[\w']+){0,10}[.!]?"
    r"(?: (?:Please|Let me know|Is there anything|Feel free)\b[^.!?]*[.!?]?)?",
    re.IGNORECASE,
)
# "I can't see the picture on the tin" and "There is no image on the screen" are answers.
_PHOTO = r"(?:(?:an?|any|the|your|this) )?(?:attached |uploaded )?(?:image|photo|picture)s?"
_SENT = r"(?:attach|upload|provid|includ|shar|receiv)(?:ed?)?\b"
_HERE = rf"(?:{_SENT}|(?:in|with) (?:your|the|this|our) (?:message|chat|request|conversation))"
_NO_PHOTO = re.compile(
    rf"{_PREAMBLE}(?:"
    rf"(?:{_CANNOT}|(?:I )?(?:can ?not|can't)|I (?:do|did)(?: not|n't)(?: have the \w+ to)?) "
    rf"(?:\w+ly )?(?:see|view|find|access|receive|analy[sz]e|process)(?: or \w+)? {_PHOTO}"
    rf"(?:[.,!]|$| (?:{_HERE}|here|directly|you|that you|to describe|or|yet)\b)"
    rf"|(?:there(?:'s| is| was) |I see )?no {_PHOTO}(?: was| is| has been)? (?:{_HERE}|to describe)"
    rf"|{_PHOTO} (?:was|has|did)(?: not|n't)(?: been)? (?:{_SENT}|come through)"
    rf"|you (?:\w+ )?(?:forgot(?:ten)? to|(?:have|did)(?: not|n't)) {_SENT} {_PHOTO}"
    rf"|(?:please|could you|can you)(?: please)? {_SENT} {_PHOTO})",
    re.IGNORECASE,
)
_LOWEST_LOG_PROBABILITY = -30  # OpenAI writes -9999 for a token outside its top 20
# Joining tokens into words takes time that grows with the square of their number.
_MOST_TOKENS_SCORED = 2048


def caption_from_reply(reply: Any) -> Caption:
    """Read a chat completion. A reply of another shape raises whatever indexing it raises."""
    # For a photo that it blocks, Gemini leaves out the message, or the whole choice.
    if not reply.get("choices") and reply.get("object") == "chat.completion":
        return FILTERED
    choice = reply["choices"][0]
    for reasons, no_answer in _UNFINISHED.items():
        if re.search(reasons, choice.get("finish_reason") or "", re.IGNORECASE):
            return no_answer
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = " ".join(part["text"] for part in content if part.get("type") == "text")
    text = _answer_in(content)
    plain = text.replace("’", "'")
    if _NO_PHOTO.match(plain):
        return _SAW_NO_PHOTO
    if refusal := message.get("refusal") or (_REFUSAL.fullmatch(plain) and text):
        return Caption("", notice=f"No answer. The model refused: {_one_line(refusal)}")
    if not text:
        return Caption("", notice="No answer: the reply was empty.")
    # Log probabilities are a bonus, and servers differ in their shape.
    with suppress(LookupError, TypeError, ValueError):
        scored = _with_confidences(choice["logprobs"]["content"])
        if scored.text == text:
            return scored
    return Caption(text)


def may_change(caption: Caption) -> bool:
    """Whether the endpoint's state left the photo without an answer, so that no cache keeps it."""
    return caption.notice in (TOO_LONG.notice, BROKEN_OFF.notice, _SAW_NO_PHOTO.notice)


def _answer_in(content: str) -> str:
    after_reasoning = _REASONING_START.split(_REASONING_END.split(content)[-1])[0]
    # A server that does not know the model's last token lets it write the next turn too.
    first_turn = next(filter(str.strip, _END_OF_TURN.split(after_reasoning)), "")
    return _one_line(_CONTROL_TOKEN.sub("", first_turn))


def _with_confidences(entries: list[dict[str, Any]]) -> Caption:
    ends = [at for at, each in enumerate(entries, 1) if _REASONING_END.search(each["token"])]
    answer = entries[max(ends, default=0) :][:_MOST_TOKENS_SCORED]
    entries = [each for each in answer if not _CONTROL_TOKEN.fullmatch(each["token"])]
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
