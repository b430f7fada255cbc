"""Finished Gram files that release 0.1.0 wrote. They must be recognised, not computed again."""

import shutil
from dataclasses import make_dataclass
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from stringkernel import PolynomialKernel, RBFKernel, SpectrumKernel, SubsequenceKernel, gram

TEXTS = ["đi ra biển", "đi làm", "ra biển chơi"]
KERNELS = {
    "plain": SubsequenceKernel(),
    "pruned": SubsequenceKernel((2, 3), max_gap=1, idf="subsequence", min_df=2, head=8),
    "words": SubsequenceKernel(1, 1, unit="word", max_gap=0, idf="subsequence", dtype="float32"),
    "combined": RBFKernel(
        0.5 * SpectrumKernel(2) + PolynomialKernel(SubsequenceKernel(range(1, 4)))
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_stored_gram_keeps_its_fingerprint(name, tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "format1" / f"{name}.npy", tmp_path)
    kernel = KERNELS[name].fit(TEXTS)
    assert_allclose(gram(kernel, TEXTS, out=path), kernel(TEXTS), rtol=1e-6)


def test_a_new_parameter_changes_the_fingerprint_only_when_it_is_used(tmp_path):
    later = make_dataclass(
        "SubsequenceKernel", [("added", int, 3)], bases=(SubsequenceKernel,), eq=False
    )
    path = shutil.copy(Path(__file__).parents[1] / "format1" / "plain.npy", tmp_path)
    assert_allclose(gram(later(), TEXTS, out=path), SubsequenceKernel()(TEXTS))
    with pytest.raises(FileExistsError):
        gram(later(added=4), TEXTS, out=path)
