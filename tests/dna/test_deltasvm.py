from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from stringkernel import DeltaSVM, GappedKmerKernel
from stringkernel.dna import deltasvm
from tests.dna.samples import MOTIF, planted
from tests.kernels.hamming.oracles import other_strand, related_sequences, windows_of

X, Y = planted(40)
WORDS = ["".join(letters) for letters in product("ACGT", repeat=5)]
REFERENCE, VARIANT = (
    related_sequences(np.random.default_rng(seed), 30, 20, ambiguous="N") for seed in (0, 1)
)


def expected_scores(weights):
    def total(sequence):
        return sum(weights[window] for window, _ in windows_of(sequence, 5, "ACGT"))

    return [total(after) - total(before) for before, after in zip(REFERENCE, VARIANT, strict=True)]


@pytest.mark.parametrize(
    "kernel",
    [
        GappedKmerKernel(5, 3, 2),
        GappedKmerKernel(5, 3, 2, reverse_complement=False, half_life=5),
        sk.RBFKernel(GappedKmerKernel(5, 3, 2)),
        sk.MismatchKernel(5, 1),
    ],
    ids=repr,
)
def test_a_score_is_the_change_in_the_sum_of_the_windows_scores(kernel, monkeypatch):
    monkeypatch.setattr(deltasvm, "BATCH_BASES", 100)
    monkeypatch.setattr(deltasvm, "BATCH_WINDOWS", 7)
    model = sk.SVC(kernel).fit(X, Y)
    expected = expected_scores(dict(zip(WORDS, model.decision_function(WORDS), strict=True)))
    assert_allclose(DeltaSVM(model).score(REFERENCE, VARIANT), expected, atol=1e-9)
    lower = [sequence.lower() for sequence in REFERENCE]
    assert_allclose(DeltaSVM(model, 0).score(VARIANT, lower), expected, atol=1e-9)
    assert DeltaSVM(model).score([], []).shape == (0,)


@pytest.mark.parametrize("name", ["weights.txt", "weights.txt.gz"])
def test_the_table_lists_the_lesser_strand_and_reads_back(tmp_path, name):
    model = sk.SVR(GappedKmerKernel(5, 3, 2)).fit(X, Y)
    weights = DeltaSVM(model)
    first, *rows = map(str.split, "".join(weights.lines()).splitlines())
    lesser = [word for word in WORDS if word <= other_strand(word)]
    assert first[0] == "#"
    assert [word for word, _ in rows] == lesser
    assert_allclose([float(value) for _, value in rows], model.predict(lesser), rtol=1e-5)
    weights.write(tmp_path / name)
    read = DeltaSVM.read(tmp_path / name)
    assert list(read.lines()) == list(weights.lines())
    assert_allclose(read.score(REFERENCE, VARIANT), weights.score(REFERENCE, VARIANT), atol=1e-4)


def test_one_strand_lists_every_window_and_says_so(tmp_path):
    weights = DeltaSVM(sk.SVC(GappedKmerKernel(5, 3, 2, reverse_complement=False)).fit(X, Y))
    with pytest.warns(sk.DataWarning, match="differ between strands"):
        weights.write(tmp_path / "weights.txt")
    found = DeltaSVM.read(tmp_path / "weights.txt").score(REFERENCE, VARIANT)
    assert_allclose(found, weights.score(REFERENCE, VARIANT), atol=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "A\t1\nC\t-2.5\n",
        "bias\t9\n# two strands\nA\tT\t1\r\nC\tG\t-2.5",
        "kmer\tweight\n\nt 1\ng -2.5e0\n",
    ],
)
def test_tables_as_other_tools_write_them(tmp_path, text):
    (tmp_path / "w").write_text(text)
    assert DeltaSVM.read(tmp_path / "w").score(["A", "", "N"], ["G", "T", "C"]).tolist() == [
        -3.5,
        1,
        -2.5,
    ]


def test_a_table_that_lacks_windows_is_warned_of(tmp_path):
    (tmp_path / "w").write_text("AA\t1\n")
    with pytest.warns(sk.DataWarning, match="lacks 14 windows"):
        assert DeltaSVM.read(tmp_path / "w").score(["CC"], ["TT"]).tolist() == [1]


@pytest.mark.parametrize(
    "text", ["", ">a\nACGT\n", "AC\t1\nACG\t2\n", "AN\t1\n", "AC\tnan\n", "A" * 13 + "\t1\n"]
)
def test_another_file_is_refused(tmp_path, text):
    (tmp_path / "w").write_text(text)
    with pytest.raises(ValueError, match="is not a table of deltaSVM weights"):
        DeltaSVM.read(tmp_path / "w")


def test_bad_calls():
    with pytest.raises(TypeError, match="gapped k-mer or mismatch kernel"):
        DeltaSVM(sk.SVC(sk.WeightedDegreeKernel()).fit(X, Y))
    with pytest.raises(ValueError, match="length of at most 12"):
        DeltaSVM(sk.SVC(GappedKmerKernel(13)).fit(X, Y))
    with pytest.raises(TypeError, match="must be a fitted SVM"):
        DeltaSVM("weights.txt")
    weights = DeltaSVM(sk.SVC(GappedKmerKernel(5, 3, 2)).fit(X, Y))
    with pytest.raises(ValueError, match="reference has 2 sequences, but variant 1"):
        weights.score([MOTIF, MOTIF], [MOTIF])
    with pytest.raises(ValueError, match="not DNA"):
        weights.score([MOTIF], ["TGA[C/T]TCA"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_weights_whose_sum_overflows_are_an_error(tmp_path):
    (path := tmp_path / "weights.txt").write_text("A\t1e308\nC\t1\n")
    with pytest.raises(OverflowError, match="scores overflow"):
        sk.DeltaSVM.read(path).score(["AAA"], ["AAC"])
