"""Weigh several models' scores by softmax regression on their held-out scores (Wolpert, 1992)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.blas import serial_blas

# Each share is pulled towards PRIOR_SHARE and each offset towards 0, which keeps few rows safe.
PRIOR_SHARE, SHARE_PENALTY = 0.5, 3.0
OFFSET_PENALTY, OFFSET_PENALTY_PER_ROW = 2.0, 0.01
MIN_SPREAD = 1e-3  # a term whose scores vary less gets no share


class Stack(NamedTuple):
    """The logits are ``Σ factors[t] · scores[t] + offsets``."""

    factors: Floats
    offsets: Floats
    shares: Floats  # each factor times the spread of its scores, which makes them comparable


def fit_stack(scores: Matrix, codes: Indices, weights: Floats) -> Stack:
    """Fit to held-out scores of shape (terms, rows, outputs), which it overwrites.

    One output stands for two classes, and the result is then the second one's log odds.
    """
    if scores.shape[2] == 1:
        factors, offsets, shares = fit_stack(scores * np.array([-1, 1], "f"), codes, weights)
        return Stack(2 * factors, np.diff(offsets), shares)
    n_terms, n_rows, n_classes = scores.shape
    scores -= scores.mean(axis=2, keepdims=True)
    flat = scores.reshape(n_terms, -1)
    spreads = np.maximum([np.sqrt(np.square(term).mean(dtype=float)) for term in flat], MIN_SPREAD)
    flat /= spreads[:, None]
    weights, truth = weights / weights.mean(), (np.arange(n_rows), codes)
    start = np.r_[PRIOR_SHARE * (spreads > MIN_SPREAD), np.zeros(n_classes)]
    offset_penalty = OFFSET_PENALTY + OFFSET_PENALTY_PER_ROW * n_rows
    penalties = np.r_[np.full(n_terms, SHARE_PENALTY), np.full(n_classes, offset_penalty)]

    def loss(point: Floats) -> tuple[float, Floats]:
        shares, offsets = np.split(point.astype(np.float32), [n_terms])
        logits = (shares @ flat).reshape(n_rows, n_classes)
        logits += offsets
        logits -= logits.max(axis=1, keepdims=True)
        own, slopes = logits[truth], np.exp(logits, out=logits)
        totals = slopes.sum(axis=1)
        slopes *= (weights / totals).astype(np.float32)[:, None]
        slopes[truth] -= weights
        pull = penalties * (point - start)
        value = weights @ (np.log(totals) - own) + pull @ (point - start) / 2
        return value, np.r_[flat @ slopes.ravel(), slopes.sum(axis=0)] + pull

    bounds = [(0, None if share else 0) for share in start[:n_terms]] + [(None, None)] * n_classes
    with serial_blas():
        best = minimize(
            loss, start, jac=True, bounds=bounds, options={"maxiter": 40, "ftol": 1e-6}
        ).x
    return Stack(best[:n_terms] / spreads, best[n_terms:], best[:n_terms])
