"""Weigh several models' scores by logistic regression on their held-out scores (Wolpert, 1992)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.blas import serial_blas

# Each share is pulled towards PRIOR_SHARE and each offset towards 0, which keeps few rows safe.
PRIOR_SHARE, SHARE_PENALTY = 0.5, 3.0
OFFSET_PENALTY, OFFSET_PENALTY_PER_ROW = 2.0, 0.01
LABEL_OFFSET_PENALTY = 0.1  # a rare label needs a large offset
MIN_SPREAD = 1e-3  # a term whose scores vary less gets no share

Loss = Callable[[Matrix], tuple[float, Matrix]]  # gives its value and its slope in each logit


class Stack(NamedTuple):
    """The logits are ``Σ factors[t] · scores[t] + offsets``."""

    factors: Floats
    offsets: Floats
    shares: Floats  # each factor times the spread of its scores, which makes them comparable
    logits: Matrix  # of the held-out rows


def fit_stack(
    scores: Matrix, codes: Indices, weights: Floats, signs: Matrix | None = None
) -> Stack:
    """Fit to held-out scores of shape (terms, rows, outputs), which it overwrites.

    One output stands for two classes, and the result is then the second one's log odds. With
    ``signs``, the codes stand for those label sets, and each output is a label's log odds.
    """
    weights = weights / weights.mean()
    if signs is not None:
        means = scores.mean(axis=1, keepdims=True)
        loss = partial(_sigmoid_loss, signs[codes] * weights.astype(np.float32)[:, None])
        stack = _fit(np.subtract(scores, means, out=scores), loss, LABEL_OFFSET_PENALTY)
        return stack._replace(offsets=stack.offsets - stack.factors @ means[:, 0])
    if scores.shape[2] == 1:
        both = fit_stack(scores * np.array([-1, 1], "f"), codes, weights)
        return Stack(2 * both.factors, np.diff(both.offsets), both.shares, np.diff(both.logits))
    scores -= scores.mean(axis=2, keepdims=True)
    offset_penalty = OFFSET_PENALTY + OFFSET_PENALTY_PER_ROW * len(codes)
    return _fit(scores, partial(_softmax_loss, codes, weights), offset_penalty)


def _softmax_loss(codes: Indices, weights: Floats, logits: Matrix) -> tuple[float, Matrix]:
    truth = np.arange(len(codes)), codes
    logits -= logits.max(axis=1, keepdims=True)
    own, slopes = logits[truth], np.exp(logits, out=logits)
    totals = slopes.sum(axis=1)
    slopes *= (weights / totals).astype(np.float32)[:, None]
    slopes[truth] -= weights
    return weights @ (np.log(totals) - own), slopes


def _sigmoid_loss(signed_weights: Matrix, logits: Matrix) -> tuple[float, Matrix]:
    margins = np.sign(signed_weights) * logits
    value = -(np.abs(signed_weights) * log_expit(margins)).sum(dtype=float)
    return value, -signed_weights * expit(-margins)


def _fit(scores: Matrix, loss: Loss, offset_penalty: float) -> Stack:
    """Minimise a loss of the logits, from centred scores."""
    n_terms, n_rows, n_outputs = scores.shape
    flat = scores.reshape(n_terms, -1)
    spreads = np.maximum([np.sqrt(np.square(term).mean(dtype=float)) for term in flat], MIN_SPREAD)
    flat /= spreads[:, None]
    start = np.r_[PRIOR_SHARE * (spreads > MIN_SPREAD), np.zeros(n_outputs)]
    penalties = np.r_[np.full(n_terms, SHARE_PENALTY), np.full(n_outputs, offset_penalty)]

    def logits(point: Floats) -> Matrix:
        shares, offsets = np.split(point.astype(np.float32), [n_terms])
        blend = (shares @ flat).reshape(n_rows, n_outputs)
        blend += offsets
        return blend

    def penalised(point: Floats) -> tuple[float, Floats]:
        (value, slopes), pull = loss(logits(point)), penalties * (point - start)
        gradient = np.r_[flat @ slopes.ravel(), slopes.sum(axis=0)] + pull
        return value + pull @ (point - start) / 2, gradient

    bounds = [(0, None if share else 0) for share in start[:n_terms]] + [(None, None)] * n_outputs
    with serial_blas():
        options = {"maxiter": 40, "ftol": 1e-6}
        best = minimize(penalised, start, jac=True, bounds=bounds, options=options).x
        return Stack(best[:n_terms] / spreads, best[n_terms:], best[:n_terms], logits(best))
