import json

import pytest


@pytest.fixture
def load(cli, tmp_path):
    """Imports text as a file: load("sentence1,sentence2\\na,b", "--split", "test").json"""

    def run(content, *flags, dataset="d", name="pairs.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return cli("import", tmp_path / name, "--dataset", dataset, "--json", *flags)

    return run


@pytest.fixture
def exported(cli, tmp_path):
    """A dataset's export, as a list of objects."""

    def run(*flags, dataset="d"):
        file = tmp_path / "exported.jsonl"
        outcome = cli("export", "--dataset", dataset, "--output", file, *flags)
        assert outcome.status == 0, outcome.err
        return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]

    return run
