"""The text that a model reads beside a picture: that of its page, or a question."""

from dataclasses import dataclass, replace

from qacap.caption import Caption

# No real word is longer, and a pasted address or an unspaced script must not fill the prompt.
_LONGEST_WORD = 30


@dataclass(frozen=True)
class ContextExcerpt:
    """The part of a context that a model reads, and what its user should know of the rest."""

    words: tuple[str, ...] = ()
    notice: str | None = None

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def noted_on(self, caption: Caption) -> Caption:
        return replace(caption, context=self.text, notice=self.notice)


def first_words(context: str, most: int) -> ContextExcerpt:
    """Keep the first `most` words of a context, with a notice if any of it was cut."""
    # A command line can pass on bytes that are not text, which no tokenizer takes.
    given = context.encode(errors="replace").decode().split(maxsplit=most)
    words = [word[:_LONGEST_WORD] for word in given[:most]]
    notice = f"The context was cut: only its first {len(words)} word(s) were read."
    return ContextExcerpt(tuple(words), notice if words != given else None)


def with_print(question: str, printed: str) -> str:
    """A question and the print in its photo, as the one text that a network takes."""
    return f"{question}\n{printed}"


def split_question(text: str) -> tuple[str, str]:
    """Undo `with_print`."""
    question, _, printed = text.partition("\n")
    return question, printed
