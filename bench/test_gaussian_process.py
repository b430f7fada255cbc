"""A Gaussian process on FreeSolv's molecules, before and after its hyperparameters are fitted."""

import time

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline

from bench.conftest import best_time
from bench.corpora import data_folder, generate, load
from stringkernel import GaussianProcessKernel, SubsequenceKernel

needs_data = pytest.mark.skipif(not data_folder(), reason="needs the real molecules")


def molecules(split):
    texts, labels = load("smiles_freesolv", split)
    return texts, np.array(labels, float)


@needs_data
@pytest.mark.filterwarnings("ignore:The optimal value found")
@pytest.mark.parametrize("normalize", ["total", True, False])
def test_freesolv(report, normalize):
    """One cosine of the total is what BOSS and GAUCHE take."""
    train, (queries, truth) = molecules("train"), molecules("test")
    kernel = GaussianProcessKernel(SubsequenceKernel(range(1, 6), normalize=normalize))
    likelihoods = []
    for stage, optimizer in (("before", None), ("after", "fmin_l_bfgs_b")):
        options = {"optimizer": optimizer, "normalize_y": True}
        started = time.perf_counter()
        model = GaussianProcessRegressor(kernel + WhiteKernel(0.1), **options).fit(*train)
        report(f"{stage}: seconds", time.perf_counter() - started)
        mean, std = model.predict(queries, return_std=True)
        likelihoods.append(model.log_marginal_likelihood())
        report(f"{stage}: decay", model.kernel_.k1.kernel.decay)
        report(f"{stage}: log marginal likelihood", likelihoods[-1])
        report(f"{stage}: test RMSE, kcal/mol", root_mean_squared_error(truth, mean), at_most=1.8)
        report(f"{stage}: test NLPD", -norm.logpdf(truth, mean, std).mean())
        report(f"{stage}: share in 95% interval", np.mean(abs(truth - mean) < 1.96 * std), 0.85)
    report("gain in log marginal likelihood", likelihoods[1] - likelihoods[0], at_least=50)


@needs_data
def test_freesolv_baseline(report):
    queries, truth = molecules("test")
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), lowercase=False)
    model = make_pipeline(features, RidgeCV(np.logspace(-3, 2, 11))).fit(*molecules("train"))
    error = root_mean_squared_error(truth, model.predict(queries))
    report("test RMSE, TF-IDF and ridge", error, at_most=1.8)


def test_cost_of_the_gradient(report):
    texts, inner = generate(500, 60, 2)[0], SubsequenceKernel(range(1, 6))
    both = best_time(lambda: GaussianProcessKernel(inner)(texts, eval_gradient=True), 5)
    report("time in Gram matrices", both / best_time(lambda: inner(texts), 5), at_most=4)
