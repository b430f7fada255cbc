import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import stringkernel as sk
from stringkernel.cli import kernels, parser
from tests.dna.samples import fasta, file_scores, planted

X, Y = planted(60)
QUERIES = planted(6, seed=1)[0]
SMALL = "--length 6 -k 4 --mismatches 2"


def rows_of(text):
    return [line.split("\t") for line in text.splitlines()]


def column(text, k=1):
    return np.array([row[k] for row in rows_of(text)], float)


@pytest.fixture
def sh(run):
    """Run a command line, beside peaks.fa, shuffled.fa, test.fa and LS-GKM's a.model.txt."""
    for name, sequences in [("peaks", X[1::2]), ("shuffled", X[::2]), ("test", QUERIES)]:
        Path(f"{name}.fa").write_text(fasta(sequences, name))
    sk.write_lsgkm(sk.SVC(sk.GappedKmerKernel(6, 4, 2)).fit(X, Y), "a.model.txt")
    return lambda line, **options: run(*line.split(), **options)


def test_the_parser_offers_every_kernel():
    assert tuple(kernels.KERNELS) == parser.KERNELS


@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ("--kernel gapped-kmer", sk.GappedKmerKernel()),
        (
            f"--kernel gapped-kmer {SMALL} --weighting counts --one-strand --normalize none",
            sk.GappedKmerKernel(
                6, 4, 2, weighting="counts", reverse_complement=False, normalize=False
            ),
        ),
        (
            f"--kernel gapped-kmer {SMALL} --half-life 5 --max-weight 9 --gamma 2",
            sk.RBFKernel(sk.GappedKmerKernel(6, 4, 2, half_life=5, max_weight=9), 2),
        ),
        (
            "--kernel mismatch --length 4 --mismatches 2 --alphabet protein",
            sk.MismatchKernel(4, 2, alphabet="protein"),
        ),
        ("--kernel weighted-degree --degree 3 --shifts 2", sk.WeightedDegreeKernel(3, 2)),
        ("--length 3 --gamma 1", sk.RBFKernel(sk.SubsequenceKernel(3))),
    ],
)
def test_train_and_gram_use_the_kernel_that_is_named(sh, options, kernel):
    sh(f"gram test.fa -o gram.npy {options}")
    sh(f"train peaks.fa shuffled.fa -o a.model --no-cv {options}")
    assert_allclose(np.load("gram.npy"), kernel(QUERIES), rtol=1e-6, atol=1e-9)
    assert_allclose(sk.load("a.model").kernel_(QUERIES), kernel(QUERIES), atol=1e-9)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-k 4", "-k needs --kernel gapped-kmer"),
        ("--kernel mismatch --decay 0.5", "--decay needs --kernel subsequence"),
        ("--kernel mismatch --length 2-4", "takes one --length"),
        ("--kernel gapped-kmer --max-weight 9", "needs --half-life"),
        ("--lsgkm --kernel mismatch", "cannot hold this kernel"),
        ("--epsilon 0", "--epsilon needs --regression"),
        ("--no-cv --folds 3", "leave out --no-cv"),
        ("--held-out b.model", "a file of its own"),
        ("--held-out scores.csv", "tab-separated"),
        ("--label peaks", "needs --lsgkm or --held-out"),
        ("--balanced --class-weight peaks=2", "give one"),
        ("--class-weight summits=2", "no class 'summits'"),
    ],
)
def test_options_that_do_not_fit_are_refused(sh, options, cause):
    assert cause in sh(f"train peaks.fa shuffled.fa -o b.model {options}", status=1).err
    assert not Path("b.model").exists()


def test_the_first_file_is_positive_in_a_model_for_lsgkm(sh):
    sh(f"train peaks.fa shuffled.fa -o b.gz --lsgkm {SMALL} -C 0.1 --class-weight peaks=2")
    model = sk.SVC(sk.GappedKmerKernel(6, 4, 2), 0.1, class_weight={1: 2}).fit(X, Y)
    found = file_scores(gzip.decompress(Path("b.gz").read_bytes()).decode(), QUERIES)
    assert_allclose(found, model.decision_function(QUERIES), atol=0.01)
    assert_allclose(column(sh("score b.gz test.fa").out), found, atol=1e-6)


def test_a_name_says_which_class_is_positive_or_else_the_user_must(sh):
    Path("neg.fa").write_text(Path("shuffled.fa").read_text())
    assert "speak for peaks" in sh(f"train neg.fa peaks.fa -o b --lsgkm {SMALL} --no-cv").err
    sh(f"train peaks.fa shuffled.fa -o c --kernel gapped-kmer {SMALL} --no-cv")
    assert "give --label" in sh("score c test.fa", status=1).err
    scores = column(sh("score c test.fa --label peaks").out)
    assert_allclose(scores, column(sh("score b test.fa").out), atol=0.01)
    assert scores[1::2].min() > scores[::2].max()


def test_held_out_scores_come_from_the_other_folds(sh):
    options = f"--kernel gapped-kmer {SMALL} --folds 3 --held-out cv.txt"
    outcome = sh(f"train peaks.fa shuffled.fa -o a.model {options}")
    text, sequences = Path("cv.txt").read_text(), np.array(X[1::2] + X[::2])
    scores, sides, folds = (column(text, k) for k in (1, 2, 3))
    assert [row[0] for row in rows_of(text)][29:31] == ["peaks29", "shuffled0"]
    assert sides.tolist() == [1] * 30 + [-1] * 30
    for fold in (1, 2, 3):
        model = sk.SVC(sk.GappedKmerKernel(6, 4, 2))
        model.fit(sequences[folds != fold], sides[folds != fold])
        expected = model.decision_function(sequences[folds == fold])
        assert_allclose(scores[folds == fold], expected, atol=0.01)
    assert f"(AUC) is {roc_auc_score(sides, scores):.4f}" in outcome.err
    assert "3-fold" in outcome.err


def test_a_regression_for_lsgkm(sh):
    targets = [sequence.count("TG") + 0.5 for sequence in X]
    Path("values.tsv").write_text("".join(f"{x}\t{y}\n" for x, y in zip(X, targets, strict=True)))
    sh(f"train values.tsv -o b --regression --lsgkm {SMALL} -C 2 --epsilon 0.3 --held-out cv.txt")
    model = sk.SVR(sk.GappedKmerKernel(6, 4, 2), 2, epsilon=0.3)
    held_out = model.fit_cross_validated(X, targets)
    assert_allclose(column(sh("score b test.fa").out), model.predict(QUERIES), atol=1e-5)
    assert_allclose(column(Path("cv.txt").read_text()), held_out, atol=1e-5)
    assert column(Path("cv.txt").read_text(), 2).tolist() == targets


def test_the_other_commands_take_a_model_of_lsgkm(sh):
    scores = sk.read_lsgkm("a.model.txt").decision_function
    rows = sh("predict a.model.txt test.fa --format csv").rows
    assert [int(row["label"]) for row in rows] == np.sign(scores(QUERIES)).tolist()
    rows = sh("explain a.model.txt test.fa --format csv --top 1 --label 1").rows
    assert "GACT" in next(row["text"] for row in rows if row["source"] == "test1")
    outcome = sh("evaluate a.model.txt peaks.fa shuffled.fa --format csv")
    assert float(outcome.rows[-1]["f1"]) == np.mean((scores(X) > 0) == Y)
    assert f"(AUC) is {roc_auc_score(Y, scores(X)):.4f}" in outcome.err


def test_scores_name_each_record_and_replace_only_scores(sh):
    Path("odd.fa").write_text(f">=cmd\n{X[0]}\n>short\nACG\n")
    for _ in range(2):
        assert "no evidence in short" in sh("score a.model.txt odd.fa -o scores.txt").err
    assert [row[0] for row in rows_of(Path("scores.txt").read_text())] == ["'=cmd", "short"]
    Path("values.tsv").write_text(f"{X[0]}\t1.000000\n")
    assert "not a list of scores" in sh("score a.model.txt test.fa -o values.tsv", status=1).err


@pytest.mark.parametrize("hypothetical", [False, True])
def test_importance_as_gkmexplain_writes_it(sh, hypothetical):
    for _ in range(2):
        sh("importance a.model.txt test.fa -o out.txt" + " --hypothetical" * hypothetical)
    text, model = Path("out.txt").read_text(), sk.read_lsgkm("a.model.txt")
    found = [[group.split(",") for group in row[2].split(";")] for row in rows_of(text)]
    expected = sk.importance_scores(model, QUERIES, hypothetical=hypothetical)
    assert_allclose(np.array(found, float), expected, atol=1e-6)
    assert_allclose(column(text), model.decision_function(QUERIES), atol=1e-6)


def test_arrays_for_modisco(sh):
    sh("importance a.model.txt test.fa --modisco out")
    expected = sk.importance_scores(sk.read_lsgkm("a.model.txt"), QUERIES, hypothetical=True)
    assert_allclose(dict(np.load("out.scores.npz"))["arr_0"].swapaxes(1, 2), expected, atol=1e-6)
    assert dict(np.load("out.ohe.npz"))["arr_0"].sum() == 6 * 30


def test_variants_by_a_model_or_by_its_weights(sh):
    changed, model = [q[:12] + q[14:] for q in QUERIES], sk.read_lsgkm("a.model.txt")
    Path("alt.fa").write_text(fasta(changed, "test"))
    sh("weights a.model.txt -o weights.txt.gz")
    for source in ("a.model.txt", "weights.txt.gz"):
        out = sh(f"variants {source} test.fa alt.fa").out
        assert [row[0] for row in rows_of(out)] == [f"test{k}" for k in range(6)]
        assert_allclose(column(out), sk.DeltaSVM(model).score(QUERIES, changed), atol=1e-4)
    expected = model.decision_function(changed) - model.decision_function(QUERIES)
    found = column(sh("variants a.model.txt test.fa alt.fa --whole").out)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (fasta(QUERIES, "other"), "has other0 where test.fa has test0"),
        (fasta(QUERIES[:5], "test"), "has no record where test.fa has test5"),
        (fasta(QUERIES * 2, "test"), "has more records"),
    ],
    ids=["names", "fewer", "more"],
)
def test_variants_must_pair_with_their_references(sh, text, cause):
    Path("alt.fa").write_text(text)
    assert cause in sh("variants a.model.txt test.fa alt.fa -o out.txt", status=1).err
    assert not Path("out.txt").exists()


def test_alleles_without_their_flanks_are_warned_of(sh):
    Path("alt.fa").write_text(fasta(["A", *QUERIES[1:]], "test"))
    assert "fewer than 6 bases in test0" in sh("variants a.model.txt test.fa alt.fa").err


@pytest.mark.parametrize("command", ["score", "importance", "variants"])
def test_records_that_share_an_id_keep_it(sh, command):
    Path("twice.fa").write_text("".join(f">rs{k // 2}\n{X[k]}\n" for k in range(4)))
    outcome = sh(f"{command} a.model.txt" + " twice.fa" * (1 + (command == "variants")))
    assert [row[0] for row in rows_of(outcome.out)] == ["rs0", "rs0", "rs1", "rs1"]


def test_test_files_may_have_other_names_that_show_their_side(sh):
    for part in ("train", "test"):
        Path(f"ctcf.{part}.fa").write_text(fasta(X[1::2]))
        Path(f"ctcf.neg.{part}.fa").write_text(fasta(X[::2]))
    sh(f"train ctcf.train.fa ctcf.neg.train.fa -o b --kernel gapped-kmer {SMALL} --no-cv")
    expected = sh("evaluate b ctcf.train.fa ctcf.neg.train.fa")
    outcome = sh("evaluate b ctcf.neg.test.fa ctcf.test.fa")
    assert "took ctcf.test as the class ctcf.train" in outcome.err
    assert (outcome.out, "took" in expected.err) == (expected.out, False)
    assert "not among the classes" in sh("evaluate b peaks.fa shuffled.fa").err


def test_the_order_of_a_folders_classes_does_not_say_which_is_positive(sh):
    for k, sequence in enumerate(X[:12]):
        (folder := Path("sites", ("background", "peaks")[k % 2])).mkdir(parents=True, exist_ok=True)
        (folder / f"{k}.txt").write_text(sequence)
    assert "give --label" in sh(f"train sites -o b --lsgkm {SMALL}", status=1).err
    assert "took" not in sh("evaluate a.model.txt sites").err
    assert "took peaks" in sh("evaluate a.model.txt sites/peaks sites/background").err


@pytest.mark.parametrize("options", ["--no-cv", f"--lsgkm {SMALL} --gamma 1"])
def test_train_names_the_sequences_without_a_window(sh, options):
    assert "no evidence" not in sh(f"train peaks.fa shuffled.fa -o b {options}").err
    Path("odd.fa").write_text(fasta(X[::2]) + ">short\nACG\n>masked\nACNNNNNNNNNNGT\n")
    assert "no evidence in short, masked:" in sh(f"train peaks.fa odd.fa -o b {options}").err


def test_two_files_of_one_class_are_told_where_classes_come_from(sh):
    for name in ("a.fa", "b.fa"):
        Path(name).write_text(f">seq\n{X[0]}\n" * 4)
    assert "or its header if that repeats" in sh("train a.fa b.fa -o b", status=1).err
