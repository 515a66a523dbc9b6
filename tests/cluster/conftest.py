import pytest

from clinsts_core.cluster import connection
from tests.cluster.harness import PATIENCE


@pytest.fixture(autouse=True)
def patient_with_a_busy_machine(monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", PATIENCE)
    monkeypatch.setattr(connection, "SECONDS_TO_ANSWER", PATIENCE)
