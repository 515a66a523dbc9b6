import csv

import networkx as nx
import pytest

from benchmarks.medication_graph import simulate

ROWS = [
    ("aspirin 81 mg daily", "Plavix 75 mg daily", 4, "train"),
    ("clopidogrel 75 mg daily", "warfarin 5 mg daily", 4, ""),
    ("aspirin 81 mg daily", "lisinopril 5 mg daily", 1, "train"),
    ("lisinopril 5 mg daily", "ワーファリン錠1mg 1錠 分1", 1, "train"),
    ("aspirin 100 mg daily", "warfarin 2 mg daily", 5, "test"),
    ("senna at night", "lactulose 10 ml bd", 3, "train"),
    ("aspirin and metformin daily", "warfarin 5 mg daily", 2, "train"),
]


def write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def dataset(cli, tmp_path):
    path = write(tmp_path / "pairs.csv", ["sentence1", "sentence2", "score", "split"], ROWS)
    assert cli("import", path, "--dataset", "d").status == 0


def agents_in(cli, text):
    (parsed,) = cli("meds", "parse", text, "--json").json["texts"]
    return [(mention["agents"], mention["unknown"]) for mention in parsed["mentions"]]


def test_parse_reads_a_file_in_its_encoding(cli, tmp_path):
    path = tmp_path / "texts.txt"
    path.write_bytes("カロナール錠200mg 6錠 分3 毎食後\r\n\r\n発熱はない。\r\n".encode("cp932"))
    first, second = cli("meds", "parse", "--file", path, "--json").json["texts"]
    assert first["mentions"][0]["dose"] == {"low": 2, "high": 2, "unit": "tablet"}
    assert second == {"text": "発熱はない。", "mentions": []}
    assert "acetaminophen  200 mg" in cli("meds", "parse", "--file", path).out


def test_path_under_both_rules_uses_no_test_pair(cli, dataset):
    def path(*arguments):
        found = cli("meds", "path", *arguments, "--dataset", "d", "--json").json
        return found["covered"], found["path"], found["agent_similarity"]

    assert path("Aspirin", "Coumadin") == (True, ["aspirin", "clopidogrel", "warfarin"], 2)
    assert path("aspirin", "warfarin", "--rules", "paper") == (
        True,
        ["aspirin", "lisinopril", "warfarin"],
        0.5,
    )
    assert path("aspirin", "senna") == path("aspirin", "asprin") == (False, [], None)


@pytest.mark.parametrize(
    ("drug", "reason"),
    [("senna", "No chain"), ("metformin", "not in the graph"), ("asprin", "neither the lexicon")],
)
def test_no_path_is_explained(cli, dataset, drug, reason):
    outcome = cli("meds", "path", "aspirin", drug, "--dataset", "d")
    assert (outcome.status, reason in outcome.out) == (0, True)


def test_graphml_export(cli, dataset, tmp_path):
    output = tmp_path / "graph.graphml"
    counts = cli("meds", "export", "--dataset", "d", "--output", output, "--json").json
    graph = nx.read_graphml(output)
    assert counts == {"agents": 6, "edges": 5}
    assert graph["aspirin"]["clopidogrel"] == {"weight": 4, "pairs": 1}
    assert graph.nodes["warfarin"]["atc"] == "B01AA03"


@pytest.mark.parametrize(
    "arguments",
    [
        ["parse"],
        ["parse", "--file", "missing.txt"],
        ["path", "a", "b"],
        ["path", "a", "b", "--dataset", "missing"],
        ["path", "a", "b", "--dataset", "d", "--rules", "mine"],
        ["path", "a", "b", "--dataset", "d", "--run", "missing"],
        ["export", "--dataset", "d", "--output", "graph.png"],
        ["lexicon", "add", "missing.csv"],
        ["lexicon", "remove", "7"],
    ],
)
def test_bad_input(cli, dataset, arguments):
    outcome = cli("meds", *arguments)
    assert (outcome.status, outcome.out) == (2, "")


def test_added_names_take_precedence_until_removed(cli, tmp_path):
    rows = [
        ("Zorbex", "zorbamide"),
        ("Lasix", "torsemide"),
        ("ミナオール", "ロキソプロフェン+Zorbamide"),
    ]
    path = write(tmp_path / "names.csv", ["Name", "Agent"], rows)
    assert agents_in(cli, "Zorbex 5 mg") == [(["zorbex"], ["zorbex"])]
    assert cli("meds", "lexicon", "add", path, "--json").json["added"] == 3
    assert cli("meds", "lexicon", "add", path, "--json").json["added"] == 0
    assert agents_in(cli, "ZORBEX 5 mg, lasix") == [(["zorbamide"], []), (["torsemide"], [])]
    assert agents_in(cli, "ミナオール錠") == [(["loxoprofen", "zorbamide"], [])]
    (file,) = cli("meds", "lexicon", "list", "--json").json
    assert cli("meds", "lexicon", "remove", file["number"]).status == 0
    assert agents_in(cli, "lasix") == [(["furosemide"], [])]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (["name", "agent"], [("a1", "b"), ("c1", "")], "Row 3"),
        (["name", "agent"], [("zorbex", "b"), ("Zorbex", "c")], "another agent"),
        (["name", "agent", "atc"], [("zorbex", "b", "statin")], "not an ATC code"),
        (["name", "agent"], [], "no drug names"),
        (["colour", "size"], [("red", "big")], "not a lexicon"),
    ],
)
def test_a_bad_lexicon_adds_nothing(cli, tmp_path, header, rows, message):
    outcome = cli("meds", "lexicon", "add", write(tmp_path / "names.csv", header, rows))
    assert (outcome.status, message in outcome.err) == (2, True)
    assert cli("meds", "lexicon", "list", "--json").json == []


def test_rxnorm(cli, tmp_path):
    concepts = [
        (1, "RXNORM", "IN", "1", "zorbamide"),
        (1, "ATC", "IN", "C10AA99", "zorbamide"),
        (2, "RXNORM", "IN", "2", "Valproic Acid"),
        (3, "RXNORM", "BN", "3", "Zorbex Duo"),
        (4, "RXNORM", "PIN", "4", "zorbamide edisylate"),
        (5, "RXNORM", "SCD", "5", "zorbamide 5 MG Oral Tablet"),
    ]
    relations = [(1, 3, "tradename_of"), (3, 2, "has_tradename"), (1, 4, "form_of")]
    folder = tmp_path / "release" / "rrf"
    folder.mkdir(parents=True)
    (folder / "RXNCONSO.RRF").write_text(
        "".join("{}|ENG||||||9||||{}|{}|{}|{}||N||\n".format(*row) for row in concepts)
    )
    (folder / "RXNREL.RRF").write_text(
        "".join("{}||CUI|RN|{}||CUI|{}|||RXNORM||||||\n".format(*row) for row in relations)
    )
    assert cli("meds", "lexicon", "add", folder.parent, "--json").json["added"] == 4
    assert agents_in(cli, "Zorbex Duo 5 mg") == [(["valproate", "zorbamide"], [])]
    assert agents_in(cli, "zorbamide edisylate") == [(["zorbamide"], [])]


def test_the_price_list(cli, tmp_path):
    rows = [
        ("内用薬", "アムロジピンベシル酸塩", "５ｍｇ１錠", "ミナオールＯＤ錠５ｍｇ「甲社」"),
        ("内用薬", "ゾルバミド塩酸塩水和物", "１ｍｇ１錠", "ゾルベクス１ｍｇ錠"),
        ("内用薬", "ゾルバミド塩酸塩・ロサルタンカリウム", "１錠", "ゾルロサ配合錠ＬＤ"),
    ]
    path = write(tmp_path / "list.csv", ["区分", "成分名", "規格", "品名"], rows)
    assert cli("meds", "lexicon", "add", path).status == 0
    assert agents_in(cli, "ミナオール錠2.5mg、ゾルベクス錠1mg、ゾルロサ配合錠") == [
        (["amlodipine"], []),
        (["ゾルバミド"], []),
        (["ゾルバミド", "losartan"], []),
    ]


def test_a_run_keeps_the_lexicon_that_it_was_trained_with(cli, tmp_path):
    data = simulate(8, 80, 0.2, seed=1)
    rows = [(*pair, round(score, 2)) for pair, score in zip(data.pairs, data.scores, strict=True)]
    drug, other = sorted({first.split()[0] for first, _ in data.pairs})[:2]
    cli(
        "import",
        write(tmp_path / "p.csv", ["sentence1", "sentence2", "score"], rows),
        "--dataset",
        "d",
    )
    cli("meds", "lexicon", "add", write(tmp_path / "a.csv", ["name", "agent"], [("Zorbex", drug)]))
    assert (
        cli("train", "--dataset", "d", "--model", "lexical", "--graph", "--name", "g").status == 0
    )

    def outputs():
        pair = ("Zorbex 5 mg daily", f"{other} 10 mg daily")
        path = cli("meds", "path", "zorbex", other, "--dataset", "d", "--run", "g", "--json").json
        return cli("score", "g", "--pair", *pair, "--json").json, path

    before = outputs()
    assert before[1]["path"][0] == drug
    cli("meds", "lexicon", "add", write(tmp_path / "b.csv", ["name", "agent"], [("Zorbex", other)]))
    assert outputs() == before
