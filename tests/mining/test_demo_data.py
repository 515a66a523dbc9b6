import csv

import networkx
import pytest

from clinsts_core.config import asset_path
from clinsts_core.medication.parser import parse


def rows(language):
    with asset_path(f"demo/demo-{language}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("language", ["en", "ja"])
def test_each_split_has_every_score_and_every_row_is_marked(language):
    for split in ("train", "test"):
        assert {row["score"] for row in rows(language) if row["split"] == split} >= set("012345")
    assert {row["origin"] for row in rows(language)} == {"synthetic, model-labelled"}


def test_the_training_prescriptions_form_one_graph():
    graph = networkx.Graph()
    for row in rows("en"):
        if (row["topic"], row["split"]) == ("prescription", "train"):
            (first,), (second,) = parse(row["sentence1"]), parse(row["sentence2"])
            graph.add_edge(*first.agents, *second.agents)
    assert len(graph) >= 40
    assert networkx.is_connected(graph)
    assert networkx.shortest_path_length(graph, "calcium", "prednisone") == 2
