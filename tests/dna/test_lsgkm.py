import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from stringkernel import GappedKmerKernel, RBFKernel, read_lsgkm, write_lsgkm
from stringkernel.dna import text_files
from stringkernel.runtime import files
from tests.dna.samples import file_scores, planted

X, Y = planted(16)
QUERIES = planted(4, seed=1)[0]
MODEL = """\
svm_type c_svc
kernel_type gkm_esttrunc
L 6
k 4
d 2
norc 0
nr_class 2
total_sv 3
rho 0.25
label 1 -1
nr_sv 1 2
SV
1.5 ccTGACTCAggtNcatu
-0.5 GGCATCGGATTACA
-1 TTTACGCGGATCCAGT
"""


def small(**options):
    return GappedKmerKernel(6, 4, 2, **options)


TYPES = {
    "gkm_cnt": small(weighting="counts", reverse_complement=False),
    "gkm_estfull": small(weighting="full"),
    "gkm_esttrunc": small(),
    "gkmrbf": RBFKernel(small(), 0.7),
    "wgkm": small(half_life=7.5, max_weight=20),
    "wgkmrbf": RBFKernel(small(half_life=5)),
    "gkm_cnt_rbf": RBFKernel(small(weighting="counts")),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.model.txt"


def scores_of(model, queries=QUERIES):
    return getattr(model, "decision_function", model.predict)(queries)


@pytest.mark.parametrize("kind", [sk.SVC, sk.SVR])
@pytest.mark.parametrize("name", TYPES)
def test_a_model_keeps_its_scores_in_the_file_and_back(path, kind, name):
    write_lsgkm(model := kind(TYPES[name]).fit(X, Y), path)
    text, expected = path.read_text(), scores_of(model)
    assert f"kernel_type {name}\n" in text
    assert "norc 0" not in text
    assert_allclose(file_scores(text, QUERIES), expected, atol=1e-9)
    read = read_lsgkm(path)
    assert type(read) is kind
    assert_allclose(scores_of(read), expected, atol=1e-9)
    found = read.explain(QUERIES[1])
    assert found.contributions.sum() + found.intercept == pytest.approx(found.score)
    sk.save(read, path.with_suffix(".zip"))
    assert np.array_equal(scores_of(sk.load(path.with_suffix(".zip"))), scores_of(read))


def test_the_keys_come_in_order_and_the_positives_first(path):
    write_lsgkm(sk.SVC(TYPES["wgkmrbf"]).fit(X, Y), path)
    head, body = path.read_text().split("\nSV\n")
    keys = dict(line.split(" ", 1) for line in head.splitlines())
    assert " ".join(keys) == (
        "svm_type kernel_type L k d gamma M H nr_class total_sv rho label nr_sv"
    )
    n_positive, n_negative = map(int, keys["nr_sv"].split())
    signs = [line[0] != "-" for line in body.splitlines()]
    assert signs == [True] * n_positive + [False] * n_negative


@pytest.mark.parametrize(
    "change",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("norc 0\n", "").encode() + b"\n\n",
        lambda text: text.replace("nr_sv", "probA -2\nprobB 0.1\nnr_sv").encode(),
    ],
    ids=["plain", "gzip", "windows", "old", "probabilities"],
)
def test_a_file_is_read_as_lsgkm_reads_it(path, change):
    path.write_bytes(change(MODEL))
    model, expected = read_lsgkm(path), file_scores(MODEL, QUERIES)
    assert_allclose(model.decision_function(QUERIES), expected, atol=1e-12)
    assert model.predict(QUERIES).tolist() == np.sign(expected).tolist()
    assert model.n_support_.tolist() == [2, 1]


def test_the_first_label_is_the_positive_one(path):
    path.write_text(MODEL.replace("label 1 -1", "label 1 2"))
    expected = np.where(file_scores(MODEL, QUERIES) > 0, 1, 2)
    assert set(expected) == {1, 2}
    assert read_lsgkm(path).predict(QUERIES).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (MODEL, "", "must start with svm_type"),
        ("SV\n", "", "have a line SV"),
        ("c_svc", "nu_svc", "svm_type is 'nu_svc'"),
        ("gkm_esttrunc", "rbf", "kernel_type is 'rbf'"),
        ("gkm_esttrunc", "gkmrbf", "no line for gamma"),
        ("nr_class 2", "nr_class 3", "nr_class is '3'"),
        ("norc", "speed", "unknown key 'speed'"),
        ("0.25", "-nan", "rho is '-nan'"),
        ("L 6", "L six", "L is 'six'"),
        ("L 6", "L 99", "length must be"),
        ("d 2", "d 3", "max_mismatches"),
        ("1 -1", "1 1", "label is '1 1'"),
        ("total_sv 3", "total_sv 4", "total_sv is 4, but it has 3"),
        ("-0.5 ", "-0.5 0.1 ", "line 14 is not"),
        ("-0.5", "inf", "line 14 is not"),
        ("CCAGT\n", "CC", "cut short"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(path, old, new, cause):
    path.write_text(MODEL.replace(old, new))
    with pytest.raises(ValueError, match=f"a.model.txt is not an LS-GKM model.*{cause}"):
        read_lsgkm(path)


def test_damaged_gzip_and_large_files_are_refused(path, monkeypatch):
    path.write_bytes(gzip.compress(MODEL.encode())[:-20])
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read_lsgkm(path)
    monkeypatch.setattr(files, "UNPACKED_BYTES", 1000)
    path.write_bytes(gzip.compress(MODEL.encode() + b"\n" * 10**6))
    with pytest.raises(ValueError, match="limit for a compressed file"):
        read_lsgkm(path)
    monkeypatch.setattr(text_files, "MAX_BYTES", 100)
    path.write_text(MODEL)
    with pytest.raises(ValueError, match="which is the limit"):
        read_lsgkm(path)


def test_what_lsgkm_would_misread_is_written_in_pieces(path):
    long = "".join(planted(72, seed=2)[0])
    sequences = [X[0][:12] + "NN" + X[0][12:], long, X[2].replace("T", "u"), "ACG", *X[4:8]]
    write_lsgkm(model := sk.SVC(small()).fit(sequences, Y[:8]), path)
    assert {0, 1, 2, 3} <= set(model.support_)
    assert_allclose(file_scores(path.read_text(), QUERIES), scores_of(model), atol=1e-9)


def test_a_sequence_without_windows_joins_the_intercept_of_an_rbf_model(path):
    write_lsgkm(model := sk.SVC(TYPES["gkmrbf"]).fit(["ACG", *X[1:]], Y), path)
    assert 0 in model.support_
    assert_allclose(file_scores(path.read_text(), QUERIES), scores_of(model), atol=1e-9)


@pytest.mark.parametrize("name", ["gkmrbf", "wgkm"])
def test_a_file_that_lsgkm_would_score_differently_is_warned_of(path, name):
    model = sk.SVC(TYPES[name]).fit([X[0] + "N", *X[1:]], Y)
    with pytest.warns(sk.DataWarning, match="other scores with this model: 1 of its"):
        write_lsgkm(model, path)


def test_any_one_class_can_be_written(path):
    model = sk.SVC(small()).fit(X, list("abc" * 6)[:16])
    with pytest.raises(ValueError, match="name the label to score, one of 'a', 'b', 'c'"):
        write_lsgkm(model, path)
    write_lsgkm(model, path, "b")
    assert_allclose(scores_of(read_lsgkm(path)), scores_of(model)[:, 1], atol=1e-9)
    write_lsgkm(model.fit(X, Y), path, 0)
    assert_allclose(scores_of(read_lsgkm(path)), -scores_of(model), atol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (sk.MismatchKernel(), "train with a GappedKmerKernel"),
        (small() + small(), "train with a GappedKmerKernel"),
        (small(reverse_complement=False, alphabet="protein"), "on DNA"),
        (small(normalize=False), "always normalises"),
        (GappedKmerKernel(13), "length is at most 12"),
        (small(half_life=5, max_weight=255), "max_weight is at most 254"),
        (small(half_life=5, weighting="counts"), "no such type"),
    ],
)
def test_a_kernel_that_the_format_lacks_is_refused(path, kernel, cause):
    with pytest.raises(ValueError, match=f"cannot hold this kernel.*{cause}"):
        write_lsgkm(sk.SVC(kernel).fit(X, Y), path)
    assert not path.exists()


def test_only_an_earlier_model_is_replaced(tmp_path):
    model, packed = sk.SVC(small()).fit(X, Y), tmp_path / "a.model.txt.gz"
    for _ in range(2):
        write_lsgkm(model, packed)
    assert gzip.decompress(packed.read_bytes()).startswith(b"svm_type")
    packed.write_bytes(gzip.compress(b">a\nACGT\n"))
    with pytest.raises(FileExistsError):
        write_lsgkm(model, packed)
