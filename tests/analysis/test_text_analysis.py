import numpy as np
import pytest
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

from clinsts_core.analysis import clusters, embedding, projection
from clinsts_core.analysis.importance import word_effects
from clinsts_core.analysis.slices import Trait, traits_of
from clinsts_core.analysis.tables import Table
from clinsts_core.medication.parser import mentions_medication
from tests.analysis.topics import topic_pairs


def lexical_vectors(pairs):
    words = {text: embedding.topic_words(text) for text in embedding.sentences_of(pairs)}
    return embedding.pair_vectors(pairs, embedding.lexical_embedder(words))


@pytest.fixture(scope="module")
def topics():
    pairs = topic_pairs(25)
    return lexical_vectors([pair.texts for pair in pairs]), [pair.key[:3] for pair in pairs]


def test_swapping_sentences_changes_no_vector():
    pairs = [
        (f"{pair.sentence1} w{chr(97 + n % 26) * (1 + n // 26)}", pair.sentence2)
        for n, pair in enumerate(topic_pairs())
    ]
    swapped = [pair[::-1] if number % 2 else pair for number, pair in enumerate(pairs)]
    assert lexical_vectors(pairs).shape == (120, embedding.LEXICAL_DIMENSIONS)
    assert np.array_equal(lexical_vectors(pairs), lexical_vectors(swapped))


@pytest.mark.parametrize("method", ["kmeans", "hdbscan"])
def test_clusters_are_the_topics(topics, method, monkeypatch):
    vectors, names = topics
    monkeypatch.setattr(clusters, "_MOST_FOR_DENSITY", 80)
    assert adjusted_rand_score(names, clusters.find_clusters(vectors, method, k=4)) == 1


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_a_projection_is_seeded_and_keeps_neighbours_together(topics, method, monkeypatch):
    vectors, _ = topics
    monkeypatch.setattr(projection, "MOST_FITTED", 80)
    places, used = projection.project(vectors, method)
    assert used == method and trustworthiness(vectors, places) > 0.88
    assert np.array_equal(places, projection.project(vectors, method)[0])


@pytest.mark.parametrize(
    ("pairs", "distinct"),
    [
        ([("Fever.", "Cough.")], 1),
        ([("Fever.", "Cough."), ("Rash.", "Itch."), ("発熱あり", "Fever.")], 3),
        ([("Fever.", "Fever.")] * 50, 1),
        ([("...", "the")] * 25, 1),
    ],
)
def test_tiny_and_identical_sets_fall_back_to_pca(pairs, distinct):
    vectors = lexical_vectors(pairs)
    places, used = projection.project(vectors, "umap")
    assert used == "pca" and len(np.unique(places, axis=0)) == distinct
    assert np.isfinite(places).all() and places.shape == (len(pairs), 2)
    assert set(clusters.find_clusters(vectors, "kmeans", 10)) == set(range(distinct))
    assert len(set(clusters.find_clusters(vectors, "hdbscan", 10))) == 1


def test_terms_are_whole_japanese_compounds_that_other_clusters_lack():
    texts = [
        "患者は心不全で入院した",
        "患者の心不全は改善した",
        "患者に癌を認めた",
        "患者の癌は縮小した",
    ]
    words = [clusters.candidate_terms(text) for text in texts]
    terms = clusters.distinctive_terms(words, np.array([0, 0, 1, 1]))
    assert "心不全" in terms[0][:2] and terms[1][0] == "癌"
    assert not {"患者", "心", "は"} & {*terms[0], *terms[1]}


@pytest.mark.parametrize(
    ("trait", "having", "lacking"),
    [
        (Trait.NEGATION, ("No fever.", "Fever."), ("No fever.", "Denies fever.")),
        (Trait.NEGATION, ("発熱はない", "発熱がある"), ("発熱がある", "咳がある")),
        (Trait.NUMBERS, ("Give 5 mg.", "Give 5 mcg."), ("Take two tablets.", "Take 2 tabs.")),
        (Trait.NUMBERS, ("3日後に退院", "５日後に退院"), ("3日後に退院", "翌日に退院")),
        (Trait.SIDE, ("Left knee pain.", "Right knee pain."), ("Left knee.", "Knee.")),
        (Trait.SIDE, ("右肺に陰影", "左肺に陰影"), ("右肺に陰影", "右側の陰影")),
        (Trait.ABBREVIATION, ("Has COPD.", "Has lung disease."), ("Has COPD.", "copd flare")),
        (Trait.ABBREVIATION, ("ＣＴで確認", "画像で確認"), ("Stage II", "NO PAIN AT REST")),
        (Trait.ABBREVIATION, ("Take b.i.d.", "Take twice."), ("Take b.i.d.", "Take BID")),
        (
            Trait.SHORT,
            ("Stable.", "Red hot swollen painful knee"),
            ("Red hot swollen painful knee",) * 2,
        ),
        (Trait.FEW_SHARED_WORDS, ("Short of breath", "Has dyspnea"), ("Dry cough", "Wet cough")),
        (Trait.MEDICATION, ("Takes ibuprofen 200 mg.", "Walks."), ("Takes walks.", "Walks.")),
    ],
)
def test_traits(trait, having, lacking):
    for order in (1, -1):
        assert trait in traits_of(having[::order], mentions_medication)
        assert trait not in traits_of(lacking[::order], mentions_medication)


def test_the_word_that_a_model_reads_is_the_one_with_an_effect():
    def predict(pairs):
        return [4 - 3 * ("No" in first) + 0.5 * ("熱" in second) for first, second in pairs]

    pair = ("No fever at all.", "熱と咳")
    effects = [
        {text[one.start : one.end]: one.effect for one in own}
        for text, own in zip(pair, word_effects(pair, predict), strict=True)
    ]
    assert effects == [{"No": -3, "fever": 0, "all": 0}, {"熱": 0.5, "咳": 0}]
    assert word_effects(("Fever", "Cough"), predict) == ([], [])


@pytest.mark.parametrize("interval", ["(0.55–0.75)", "(43.2–59.5%)", "(-3.6% to +6.4%)"])
def test_an_interval_is_kept_on_one_line(interval):
    cell = Table("t", ["r"], [[f"0.6\n{interval} (small)"]]).html()
    assert f'0.6 <span style="white-space: nowrap">{interval}</span> (small)' in cell


def test_cells_stay_text_in_every_format():
    table = Table("t", ["Run", "r"], [["[a|b]_<i>$x$ & 5%\n\\", "0.9"]])
    assert table.markdown().splitlines() == [
        "| Run | r |",
        "| --- | --- |",
        r"| \[a\|b\]\_\<i\>\$x\$ \& 5% \\ | 0.9 |",
    ]
    assert table.latex().splitlines()[4] == (
        r"{[}a\textbar{}b]\_\textless{}i\textgreater{}\$x\$ \& 5\% \textbackslash{} & 0.9 \\"
    )
    assert "<td>[a|b]_&lt;i&gt;$x$ &amp; 5% \\</td>" in table.html()


def test_a_typical_pair_holds_its_clusters_terms_however_central_another_is():
    vectors = np.array([[0.0], [-3.0], [1.0], [2.0]], dtype=np.float32)
    words = [{"figure"}, {"rash"}, {"rash"}, {"rash", "itch"}]
    rows = clusters.typical_rows(vectors, words, np.arange(4), ["rash", "itch"], 3)
    assert rows.tolist() == [3, 2, 1]


def test_a_repeated_heading_hides_no_column():
    [record] = Table("t", ["Score", "Score", "Score"], [["4", "3.1", "2.2"]]).records()
    assert [(key.strip(), cell) for key, cell in record.items()] == [
        ("Score", "4"),
        ("Score", "3.1"),
        ("Score", "2.2"),
    ]
