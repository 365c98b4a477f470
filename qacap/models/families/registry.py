"""The families that a recipe or checkpoint can name."""

from qacap.errors import SettingError
from qacap.models.checkpoint import QUESTIONS_FAMILY
from qacap.models.families.aoanet import AoaNetwork
from qacap.models.families.context_gru import GruNetwork
from qacap.models.families.smolvlm.caption_network import SmolVlmNetwork
from qacap.models.families.smolvlm.context_network import ContextNetwork
from qacap.models.families.smolvlm.question_network import QuestionNetwork
from qacap.models.families.transformers import TransformersNetwork
from qacap.models.network import Network

FAMILIES: dict[str, type[Network]] = {
    "smolvlm": SmolVlmNetwork,
    "aoanet": AoaNetwork,
    "smolvlm-context": ContextNetwork,
    QUESTIONS_FAMILY: QuestionNetwork,
    "context-gru": GruNetwork,
    "transformers": TransformersNetwork,
}


def find_family(name: str) -> type[Network]:
    """Return the network class of a family, or say which families there are."""
    if name not in FAMILIES:
        raise SettingError(f"Unknown family {name!r}. Choose from: {', '.join(FAMILIES)}.")
    return FAMILIES[name]
