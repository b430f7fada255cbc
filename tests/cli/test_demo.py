import re
from importlib.resources import files
from unittest.mock import Mock

import numpy as np
import pytest
from sklearn import svm

import stringkernel as sk
from stringkernel.kernels.subsequence import dp
from stringkernel.solver import solve
from stringkernel.validation.training_set import validate


def test_the_exact_column_comes_from_the_dp_and_smo_and_equals_libsvms(run, monkeypatch):
    monkeypatch.setattr(dp, "accumulate", recurrence := Mock(wraps=dp.accumulate))
    monkeypatch.setattr(solve, "optimize", smo := Mock(wraps=solve.optimize))
    out = run("demo").out
    assert recurrence.called
    steps = int(re.search(r"in ([\d,]+) steps", out)[1].replace(",", ""))
    assert steps == sum(state.n_iter for state in smo.call_args.args[1]) > 0

    texts, labels = sk.read_dataset(files("stringkernel.cli") / "demo_corpus.tsv")
    data = validate(sk.SVC(), texts, labels, preprocess="auto")
    gram, right = sk.SubsequenceKernel()(data.X), []
    for train, test in data.folds(5, 0):
        machines = (
            svm.SVC(kernel="precomputed").fit(gram[train][:, train], data.codes[train] == k)
            for k in range(4)
        )
        scores = [machine.decision_function(gram[test][:, train]) for machine in machines]
        right.extend(np.argmax(scores, axis=0) == data.codes[test])
    assert re.search(r"topic +default model +exact kernel +baseline", out)
    accuracy = re.search(r"\(accuracy\) +\S+ +(\S+)", out)[1]
    assert float(accuracy) == pytest.approx(np.mean(right), abs=0.005)
