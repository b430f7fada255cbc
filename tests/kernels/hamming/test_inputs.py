"""Sequences as they come, and parameters that make no sense."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from stringkernel import GappedKmerKernel, MismatchKernel, WeightedDegreeKernel
from stringkernel.kernels.hamming.alphabets import DNA, recognise
from tests.kernels.hamming.oracles import PROTEIN, other_strand, related_sequences

S, T = related_sequences(np.random.default_rng(3), 2, 80, shortest=70)
P, Q = related_sequences(np.random.default_rng(3), 2, 80, PROTEIN, shortest=70)
ONE_STRAND = GappedKmerKernel(6, 4, 2, reverse_complement=False)
ANY_ALPHABET = [ONE_STRAND, MismatchKernel(), WeightedDegreeKernel(shifts=1)]


@pytest.mark.parametrize("kernel", [GappedKmerKernel(half_life=9), *ANY_ALPHABET], ids=repr)
def test_case_rna_line_breaks_and_bytes_change_nothing(kernel):
    forms = [S.lower(), S[:30] + S[30:].lower(), S.replace("T", "U"), f" {S[:40]}\r\n{S[40:]}\n"]
    expected = kernel.pair(S, T)
    assert expected > 0
    assert_array_equal(kernel([*forms, S.encode(), np.str_(S)], [T]), expected)


@pytest.mark.parametrize(
    ("s", "t", "ambiguous"), [(S, T, "NnRYX-."), (P, Q, "XxBZJUO*-")], ids=["dna", "protein"]
)
def test_an_ambiguous_letter_cuts_a_sequence_in_two(s, t, ambiguous):
    kernel = clone(ONE_STRAND).set_params(normalize=False)
    halves = kernel([s[:33], s[34:]], [t]).sum()
    assert 0 < halves < kernel.pair(s, t)
    assert_allclose(kernel([s[:33] + letter + s[34:] for letter in ambiguous], [t]), halves)


def test_n_is_a_residue_in_a_protein_model():
    kernel = MismatchKernel(3, 0).fit([P, Q])
    assert kernel.alphabet_ == "protein"
    assert kernel.diag(["NNN", "GNA"]).tolist() == [1, 1]
    assert kernel.fit([S, T]).diag(["NNN", "GNA"]).tolist() == [0, 0]


def test_a_sequence_is_its_own_reverse_complement():
    assert GappedKmerKernel().pair(S, other_strand(S)) == pytest.approx(1)
    assert GappedKmerKernel(reverse_complement=False).pair(S, other_strand(S)) < 0.2


@pytest.mark.parametrize("algorithm", ["pairs", "transform"])
@pytest.mark.parametrize("normalize", [True, False])
def test_a_sequence_without_a_window_gives_zero(algorithm, normalize):
    kernel = GappedKmerKernel(8, 6, 2, algorithm=algorithm, normalize=normalize)
    empty = ["", "ACGTACG", "N" * 50, "ACGTNACGTNACGT"]
    assert not kernel(empty).any()
    assert not kernel(empty, [S]).any()
    assert not kernel([S], empty).any()
    assert not kernel.diag(empty).any()
    assert kernel([], [S]).shape == (0, 1)
    assert kernel([S], []).shape == (1, 0)
    assert kernel([]).shape == (0, 0)
    assert kernel.pair("A" * 20, "C" * 20) == 0


def test_nothing_is_cut_off_a_long_sequence():
    kernel = GappedKmerKernel(normalize=False)
    assert kernel.pair("N" * 5000 + S, T) == pytest.approx(kernel.pair(S, T))


def test_any_alphabet_takes_text_and_tokens():
    kernel = WeightedDegreeKernel(2, normalize=False, alphabet="any")
    assert kernel.pair("Đà X", "đà x") == pytest.approx(4 * 2 / 3 + 3 / 3)
    assert kernel.pair(b"\xc0B", b"\xe0b") == pytest.approx(2 / 3)
    assert kernel.set_params(alphabet="auto").pair(
        ["go", 7, "up"], ["go", 7, "Up"]
    ) == pytest.approx(5 / 3)


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        ([S, T.lower(), "N" * 300], "dna"),
        ([S.replace("T", "U"), "ACGRY"], "dna"),
        ([P, Q + "*", "GATTACA"], "protein"),
        (["the quick brown fox", "jumps over"], "any"),
        ([list(S)], "any"),
    ],
)
def test_recognising_an_alphabet(texts, name):
    assert recognise(texts) == name


def test_an_unfitted_kernel_gives_each_pair_its_own_value_or_refuses():
    texts = [S, T, P, Q, "some other words, too"]
    alone = [[ONE_STRAND.pair(s, t) for t in texts] for s in texts]
    assert_allclose(ONE_STRAND(texts), alone, atol=1e-14)
    with pytest.raises(ValueError, match=r"cannot tell the alphabet.*DNA.*protein"):
        ONE_STRAND([S + "N"], [P])
    with pytest.raises(ValueError, match="cannot tell the alphabet"):
        MismatchKernel()([S, P])


def test_positions_pass_over_white_space():
    assert DNA.positions(" AC\nNG").tolist() == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("kernel", "text", "message"),
    [
        (GappedKmerKernel(), "ACG TEA", "'E' at position 6, so it is not DNA"),
        (GappedKmerKernel(), "ACGTđ", "'đ' at position 5"),
        (MismatchKernel(alphabet="protein"), "MKV1", "'1' at position 4, so it is not a protein"),
        (MismatchKernel(), "some other words", "need theirs listed"),
        (MismatchKernel(algorithm="transform"), P, "needs DNA"),
        (
            GappedKmerKernel(weighting="full"),
            "".join(np.random.default_rng(0).choice(list("ACGT"), 200_000)),
            "negative",
        ),
    ],
    ids=range(6),
)
def test_sequences_that_do_not_suit_the_kernel(kernel, text, message):
    with pytest.raises(ValueError, match=message):
        kernel([text])


def test_dna_is_not_a_list_of_tokens():
    with pytest.raises(TypeError, match="join the letters"):
        GappedKmerKernel()([list(S)])


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (GappedKmerKernel(0), "length must be an integer from 1 to 32"),
        (GappedKmerKernel(11.0), "length must be an integer"),
        (GappedKmerKernel(5), "k, which cannot exceed length"),
        (GappedKmerKernel(9), "max_mismatches, which cannot exceed length - k"),
        (GappedKmerKernel(weighting=2), "weighting must be one of"),
        (GappedKmerKernel(reverse_complement="no"), "reverse_complement must be one of"),
        (GappedKmerKernel(half_life=0), "half_life must be a number"),
        (GappedKmerKernel(max_weight=256), "max_weight must be an integer"),
        (GappedKmerKernel(alphabet="protein"), "only DNA has reverse complements"),
        (GappedKmerKernel(13, algorithm="transform"), "length of at most 12"),
        (GappedKmerKernel(algorithm="dp"), "algorithm must be one of"),
        (GappedKmerKernel(n_jobs=0), "n_jobs must be"),
        (MismatchKernel(3, 3), "mismatches must be an integer from 0 to 2"),
        (MismatchKernel(alphabet="aA"), "alphabet must be"),
        (MismatchKernel(alphabet=4), "alphabet must be"),
        (MismatchKernel(alphabet="proteins"), "alphabet must be"),
        (MismatchKernel(normalize="total"), "normalize must be one of"),
        (WeightedDegreeKernel(0), "degree must be an integer"),
        (WeightedDegreeKernel(shifts=-1), "shifts must be an integer"),
        (WeightedDegreeKernel(shifts=2, shift_weights=[1]), "must have 2 values"),
        (WeightedDegreeKernel(shifts=1, shift_weights=-1), "shift_weights must be a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_parameters(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel.fit([S])
