import pytest

from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.training import train_run
from tests.runs.material import graded_pairs, request


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    texts = [text for pair in graded_pairs(42) for text in pair.texts]
    return str(build_tiny_encoder(tmp_path_factory.mktemp("encoder"), texts))


@pytest.fixture
def notes(context):
    """The dataset `notes`: 48 training and 12 test pairs, with the ids 0 to 59."""
    pairs = graded_pairs(60)
    add_pairs(context, "notes", pairs)
    return pairs


@pytest.fixture
def lex(context, notes):
    return train_run(context, request("lex"))
