import pytest


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the folder of a tiny random Hugging Face model of some kind, such as "llava"."""
    from tests.support.tiny_models import save_tiny_model  # transformers is slow to import

    parent = tmp_path_factory.mktemp("tiny-models")
    return lambda kind: save_tiny_model(kind, parent)
