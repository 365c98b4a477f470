"""The families that a recipe or checkpoint can name."""

from qacap.errors import SettingError
from qacap.models.aoanet.network import AoaNetwork
from qacap.models.context_gru.network import GruNetwork
from qacap.models.network import Network
from qacap.models.smolvlm.context_network import ContextNetwork
from qacap.models.smolvlm.network import SmolVlmNetwork

FAMILIES: dict[str, type[Network]] = {
    "smolvlm": SmolVlmNetwork,
    "aoanet": AoaNetwork,
    "smolvlm-context": ContextNetwork,
    "context-gru": GruNetwork,
}


def find_family(name: str) -> type[Network]:
    if name not in FAMILIES:
        raise SettingError(f"Unknown family {name!r}. Choose from: {', '.join(FAMILIES)}.")
    return FAMILIES[name]
