from pathlib import Path

import pytest

from benchmarks.medication_parser import labelled, summary
from clinsts_core.medication.lexicon import bundled_lexicon
from clinsts_core.medication.parser import mentions_medication, parse
from clinsts_core.medication.words import data_text

CASES = labelled(Path(__file__).with_name("prescriptions.tsv"))


@pytest.mark.parametrize("group", ["en", "ja", "none"])
def test_every_part_of_the_labelled_prescriptions(group):
    expected = {text: right for kind, text, right in CASES if kind == group}
    assert {text: summary(text) for text in expected} == expected


def test_a_mention_as_json():
    (mention,) = parse("Advil 200 mg, 1-2 tablets by mouth q4-6h prn")
    assert mention.to_json() == {
        "agents": ["ibuprofen"],
        "unknown": [],
        "strength": {"amount": 200, "unit": "mg"},
        "component_strengths": None,
        "dose": {"low": 1, "high": 2, "unit": "tablet"},
        "form": "tablet",
        "per_day": {"low": 4, "high": 6},
        "route": "oral",
        "as_needed": True,
        "spans": {
            "agents": [[0, 5]],
            "strength": [[6, 12]],
            "dose": [[14, 25]],
            "form": [[18, 25]],
            "route": [[26, 34]],
            "per_day": [[35, 40]],
            "as_needed": [[41, 44]],
        },
    }


def test_what_is_not_said_is_null():
    (mention,) = parse("She takes aspirin.")
    said = {part for part, value in mention.to_json().items() if value not in (None, [])}
    assert said == {"agents", "spans"}


def test_a_combination_keeps_each_strength_and_is_one_node_in_either_order():
    (first,) = parse("lisinopril/HCTZ 20-12.5 mg daily")
    (second,) = parse("hydrochlorothiazide-lisinopril")
    assert first.strength.components == (20, 12.5)
    assert first.node == second.node == "hydrochlorothiazide + lisinopril"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "ﾛｷｿﾌﾟﾛﾌｪﾝ錠６０㎎　１回１錠　１日３回　頓用",
            {"agents": "ﾛｷｿﾌﾟﾛﾌｪﾝ", "strength": "６０㎎", "dose": "１錠", "per_day": "１日３回"},
        ),
        (
            "😀 war\u00adfarin 2\u00a0mg, 1½ tablets daily",
            {"agents": "war\u00adfarin", "strength": "2\u00a0mg", "dose": "1½ tablets"},
        ),
    ],
)
def test_spans_point_into_the_text_as_typed(text, parts):
    (mention,) = parse(text)
    assert parts.items() <= {part: text[start:end] for part, start, end in mention.spans}.items()


def test_mentions_medication():
    assert mentions_medication("Her warfarin was held.")
    assert not mentions_medication("Serum calcium 9.1 mg/dL.")
    assert not mentions_medication("Take one tablet daily.")


def test_the_bundled_lexicon_is_well_formed():
    lines = [line for line in data_text("ingredients.tsv").splitlines() if line[0] != "#"][1:]
    lexicon = bundled_lexicon()
    ingredients = {line.split("\t")[0] for line in lines}
    assert len({name for name in ingredients if "+" not in name} & set(lexicon.atc)) >= 500
    assert {agent for agents in lexicon.names.values() for agent in agents} <= ingredients
    for line in lines:
        agents, code, *names = line.split("\t")
        assert len(code) in (0, 4, 5, 7), line
        for name in filter(None, ";".join(names).split(";")):
            assert lexicon.names[name.lower()] == tuple(agents.split("+")), name


def test_every_bundled_name_is_read_as_its_drug():
    names = bundled_lexicon().names
    found = {name: [m.agents for m in parse(f"{name} 5 mg twice daily")] for name in names}
    assert found == {name: [agents] for name, agents in names.items()}
