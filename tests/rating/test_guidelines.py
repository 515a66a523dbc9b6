import hashlib
import re
import tomllib

import pytest

from clinsts_core.analysis.study_report import methods_paragraph
from clinsts_core.config import asset_path
from clinsts_core.errors import InputError
from clinsts_core.guideline import Guideline
from clinsts_core.pairs import Scale
from clinsts_core.workflows.agreement import measure_agreement
from clinsts_core.workflows.rating import desk, guidelines
from clinsts_core.workflows.rating.desk import RefusedError
from tests.rating.team import STUDY, Player, start_study, stored_ratings


def edited(**changes):
    default = Guideline.default(Scale())
    return Guideline(en=default.en.model_copy(update=changes), ja=default.ja)


@pytest.mark.parametrize(
    "scale", ["0-1", "1-3", "0-3", "0-4", "0-5", "1-7", "-3-3", "0-10", "0-100"]
)
def test_every_scale_has_a_guideline_from_unrelated_to_the_same(scale):
    scale = Scale.parse(scale)
    guideline = Guideline.default(scale)
    guideline.check(scale)
    labels = [level.label for level in guideline.en.levels if level.label]
    assert (labels[0], labels[-1]) == ("Unrelated", "The same")
    assert len(set(labels)) == len(labels) == min(6, len(scale.points))
    assert (guideline.ja.levels[0].label, guideline.ja.levels[-1].label) == ("無関係", "同じ")


def test_each_rating_records_the_version_that_its_rater_saw(context, workspace):
    a, _ = start_study(context, 5)
    a.rate(1)
    task = a.tasks()[0]
    assert guidelines.publish_guideline(context, "notes", edited(advice="New."), "Why", 0) == 1
    a.answer(task, 1, guideline_version=0)
    assert desk.my_progress(a.context, STUDY).last_guideline == 0
    a.rate(1)
    assert desk.my_progress(a.context, STUDY).last_guideline == 1
    assert [row.guideline_version for row in stored_ratings(workspace)] == [0, 0, 1]
    assert guidelines.guideline_for(a.context, STUDY).guideline.en.advice == "New."
    assert [e.note for e in guidelines.list_editions(context, "notes")] == ["Built in", "Why"]
    with pytest.raises(RefusedError):
        guidelines.guideline_for(Player(workspace, "outsider").context, STUDY)


def test_an_unchanged_outdated_or_incomplete_guideline_is_refused(context):
    start_study(context, 1)
    guidelines.publish_guideline(context, "notes", edited(advice="New."), "", 0)
    for guideline, based_on, cause in [
        (edited(advice="New."), 1, "unchanged"),
        (edited(advice="Other."), 0, "while you were editing"),
        (Guideline.default(Scale(0, 4)), 1, "scale"),
    ]:
        with pytest.raises(InputError, match=cause):
            guidelines.publish_guideline(context, "notes", guideline, "", based_on)


def test_both_languages_have_every_text_with_the_same_fields():
    texts = tomllib.loads(asset_path("text", "annotate.toml").read_text(encoding="utf-8"))
    english, japanese = (
        {key: set(re.findall(r"\{\w+\}", text)) for key, text in texts[code].items()}
        for code in ("en", "ja")
    )
    assert english == japanese


def test_only_changes_after_rating_began_are_marked_and_reported(context):
    a, b = start_study(context, 4, overlap_share=1)
    guidelines.publish_guideline(context, "notes", edited(advice="Draft."), "", 0)
    a.rate(2)
    assert "revised" not in methods_paragraph(measure_agreement(context, "notes"))
    guidelines.publish_guideline(context, "notes", edited(advice="Revision."), "", 1)
    b.rate()
    study = measure_agreement(context, "notes")
    assert list(study.guideline_changes) == [2]
    assert "revised 1 time after rating had begun" in methods_paragraph(study)


def test_the_built_in_guideline_is_never_reworded():
    """Stored ratings name it as version 0. Before changing a word, migrate a copy of this text
    into every dataset that has such ratings.
    """
    scales = [Scale(0, top) for top in (1, 2, 3, 4, 5, 10)]
    words = "".join(Guideline.default(scale).model_dump_json() for scale in scales)
    assert hashlib.sha256(words.encode()).hexdigest()[:16] == "4ac0f763e4ccacf1"
