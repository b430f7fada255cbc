import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import stringkernel as sk
from stringkernel.kernels import auto_sequences
from stringkernel.kernels.auto_sequences import sequence_alphabet
from stringkernel.svm import sequence_search
from tests import topics
from tests.kernels.hamming.oracles import PROTEIN, other_strand
from tests.oracles import random_texts

MOTIF = "TGACGCAT"


def texts_of(letters, size=40, count=100, shortest=None):
    return random_texts(np.random.default_rng(0), count, size, letters, shortest=shortest or size)


def plant(texts, motifs, at=None):
    places = np.random.default_rng(1).integers(20, size=len(texts)) if at is None else at
    rows = zip(texts, motifs, np.broadcast_to(places, len(texts)), strict=True)
    return [text[:i] + motif + text[i + len(motif) :] for text, motif, i in rows]


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (texts_of("ACGT"), "dna"),
        (texts_of("acgu", 8), "dna"),
        (["N" * 1200 + text for text in texts_of("ACGT", 300)], "dna"),
        (texts_of("ACGTacgt" * 5 + "R" + "N-" * 20), "dna"),
        ([text.encode() for text in texts_of("ACGT")], "dna"),
        (texts_of(PROTEIN + "X", 9), "protein"),
        (texts_of(PROTEIN.lower(), 3000, 5), "protein"),
        (topics.TRAIN[0], None),
        (["Clark", "Fischer", "Nakagawa", "Pettersen", "Schmidt", "Nguyen", "Levy"] * 20, None),
        (["cat", "tag", "act", "gut", "tact"] * 20, None),
        (texts_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 12), None),
        (texts_of("0123456789abcdef"), None),
        (texts_of("CCCCNO()=1"), None),
        (texts_of("ac"), None),
        (texts_of("HEC"), None),
        ([list(text) for text in texts_of("ACGT")], None),
    ],
)
def test_dna_and_proteins_are_told_by_their_letters(texts, name):
    assert getattr(sequence_alphabet(texts), "name", None) == name


def held_out_accuracy(model, texts, labels):
    return model.fit(texts[:-100], labels[:-100]).score(texts[-100:], labels[-100:])


def test_a_motif_on_either_strand_gets_reverse_complements():
    motifs, labels = ["", MOTIF, "", other_strand(MOTIF)] * 75, [0, 1] * 150
    texts = plant(texts_of("ACGT", 60, 300, shortest=30), motifs)
    assert held_out_accuracy(model := sk.SVC(), texts, labels) > 0.9
    assert model.kernel_.reverse_complement


@pytest.mark.parametrize(
    "model",
    [sk.SVC(), sk.NuSVC(), sk.TunedSVC(), sk.NearestCentroid(), sk.SVC(multiclass="ovo")],
    ids=repr,
)
def test_classes_that_differ_by_strand_get_one_strand(model):
    texts = plant(texts_of("ACGU", 40, 300), [MOTIF, other_strand(MOTIF), "GGCCGGCC"] * 100)
    assert held_out_accuracy(model, texts, [0, 1, 2] * 100) > 0.9
    assert not model.kernel_.reverse_complement


@pytest.mark.parametrize(("letters", "size"), [("ACGT", 40), (PROTEIN, 21)])
def test_letters_in_fixed_places_get_the_weighted_degree_kernel(letters, size):
    texts = plant(texts_of(letters, size, 300), ["GC"] * 300, at=[8, 11] * 150)
    assert held_out_accuracy(model := sk.SVC(), texts, [0, 1] * 150) > 0.9
    assert isinstance(model.kernel_, sk.WeightedDegreeKernel)


def test_both_kinds_of_sign_get_a_sum():
    places = np.random.default_rng(0).integers(5, 50, size=600)
    texts = plant(texts_of("ACGT", 60, 600), ["", MOTIF, "", ""] * 150, places)
    texts = plant(texts, ["", "", "", "GT"] * 150, at=0)
    model = sk.SVC().fit(texts, [0, 1] * 300)
    assert isinstance(model.kernel_.kernel, sk.SumKernel)


def test_numbers_and_several_labels_choose_a_kernel_too():
    texts = texts_of("ACGT", 30, 300)
    marks = np.array([[text[5] in "AC", text[20] == "G"] for text in texts])
    assert held_out_accuracy(sk.SVR(), texts, marks @ [2.0, 1]) > 0.7
    assert held_out_accuracy(sk.SVC(), texts, marks) > 0.9


def test_a_sample_of_a_large_set_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(sequence_search, "MAX_ROWS", 60)
    labels = np.arange(1200) % 40 == 0
    texts = plant(texts_of("ACGT", 40, 1200), np.where(labels, "GTAA", ""), at=30)
    assert np.bincount(labels[sequence_search._sample(labels * 1, 60)]).tolist() == [30, 30]
    assert "WeightedDegreeKernel" in repr(sk.SVC().fit(texts, labels).kernel_)


def test_a_protein_motif_is_found_and_a_huge_set_gets_the_linear_model(monkeypatch):
    texts = plant(texts_of(PROTEIN, 80, 200, shortest=30), ["", "HWDCPK"] * 100)
    model = sk.SVC().fit(texts[:100], [0, 1] * 50)
    assert roc_auc_score([0, 1] * 50, model.decision_function(texts[100:])) > 0.9
    assert isinstance(model.kernel_, sk.GappedKmerKernel)
    monkeypatch.setattr(auto_sequences, "MAX_PAIRED_LETTERS", 1000)
    assert hasattr(sk.SVC().fit(texts, [0, 1] * 100), "recipe_")


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], [0] * 9 + [1], [0, 1] * 5])
def test_the_fewest_rows_are_learnt(labels):
    texts = texts_of("ACGT", 40, len(labels))
    assert sk.SVC().fit(texts, labels).predict(texts).tolist() == labels


@pytest.mark.parametrize(("motif", "at"), [(MOTIF, None), ("GT", 9)], ids=["gapped", "aligned"])
def test_stray_characters_are_skipped_and_other_texts_have_no_evidence(tmp_path, motif, at):
    texts = plant(texts_of("ACGT"), ["", motif] * 50, at)
    sk.save(sk.SVC().fit([texts[0] + "?", *texts[1:]], [0, 1] * 50), tmp_path / "model")
    model = sk.load(tmp_path / "model")
    assert "alphabet='ACGT'" in repr(model.kernel_)
    assert model.has_evidence([texts[1] + "*", "xin chào các bạn"]).tolist() == [True, False]


def test_novelty_needs_no_labels():
    texts = plant(texts_of("ACGT", 40, 120), [MOTIF * 2] * 110 + [""] * 10)
    scores = sk.OneClassSVM().fit(texts[:100]).decision_function(texts[100:])
    assert scores[:10].min() > scores[10:].max()


def test_tuning_lengths_or_decays_keeps_the_subsequence_kernel():
    model = sk.TunedSVC(C=[1], decay=[0.3, 0.6]).fit(texts_of("ACGT", 20, 20), [0, 1] * 10)
    assert isinstance(model.kernel_, sk.SubsequenceKernel)
