import pytest

from clinsts_core.models.tiny import build_tiny_encoder
from tests.models.material import FINDINGS

TEXTS = [*FINDINGS.values(), "has 、。を認めた"]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return str(build_tiny_encoder(tmp_path_factory.mktemp("tiny"), TEXTS))


@pytest.fixture(scope="session")
def tiny_japanese(tmp_path_factory):
    return str(build_tiny_encoder(tmp_path_factory.mktemp("tiny-japanese"), TEXTS, japanese=True))
