import numpy as np
import pytest
from numpy.testing import assert_allclose

import stringkernel as sk
from stringkernel import importance_scores, write_modisco
from stringkernel.dna import importance
from tests.dna.samples import planted

X, Y = planted(40)
QUERIES = [*planted(5, seed=1)[0], "acgu" * 7 + "NN"]


@pytest.fixture(scope="module")
def model():
    return sk.SVC(sk.GappedKmerKernel(6, 4, 2)).fit(X, Y)


def test_each_base_has_its_contribution_in_its_own_column(model, monkeypatch):
    monkeypatch.setattr(importance, "BATCH_BASES", 50)
    for query, found in zip(QUERIES, importance_scores(model, iter(QUERIES), 0), strict=True):
        is_own = np.array(list(query.upper().replace("U", "T")))[:, None] == list("ACGT")
        assert_allclose(found, is_own * model.explain(query, 0).contributions[:, None], atol=1e-12)
    assert importance_scores(model, []) == []


def test_the_arrays_for_modisco(model, tmp_path):
    paths = tmp_path / "ohe.npz", tmp_path / "scores.npz"
    for _ in range(2):  # they may be replaced
        write_modisco(model, QUERIES, *paths)
    one_hot, scores = (dict(np.load(path))["arr_0"] for path in paths)
    assert one_hot.shape == scores.shape == (6, 4, 30)
    assert "".join("ACGT"[k] for k in one_hot[0].argmax(axis=0)) == QUERIES[0]
    assert not one_hot[-1, :, -2:].any()
    expected = importance_scores(model, QUERIES, hypothetical=True)
    assert_allclose(scores.transpose(0, 2, 1), expected, atol=1e-7)
    totals = (one_hot * scores).sum(axis=(1, 2)) + model.intercept_
    assert_allclose(totals, model.decision_function(QUERIES), atol=1e-6)


def test_bad_calls(model, tmp_path):
    paths = tmp_path / "ohe.npz", tmp_path / "scores.npz"
    with pytest.raises(ValueError, match="one length, but they have from 4 to 30 bases"):
        write_modisco(model, [*QUERIES, "ACGT"], *paths)
    with pytest.raises(ValueError, match="a file each"):
        write_modisco(model, QUERIES, paths[0], paths[0])
    np.savez(paths[1], np.arange(3))
    with pytest.raises(FileExistsError):
        write_modisco(model, QUERIES, *paths)
    assert not paths[0].exists()
    with pytest.raises(TypeError, match="need a gapped k-mer"):
        importance_scores(sk.SVC(sk.SpectrumKernel(3)).fit(X, Y), QUERIES)
    with pytest.raises(TypeError, match="not recognised as DNA"):
        importance_scores(sk.SVC().fit(["one text", "another"], [0, 1]), QUERIES)
