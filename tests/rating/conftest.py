from datetime import timedelta

import pytest

from clinsts_core.workflows.rating import answers, desk, handout


@pytest.fixture(autouse=True)
def seeded_lots():
    handout.lots.seed(0)


@pytest.fixture
def pass_time(monkeypatch):
    def advance(**period):
        later = handout.now() + timedelta(**period)
        for module in (handout, desk, answers):
            monkeypatch.setattr(module, "now", lambda: later)

    return advance
