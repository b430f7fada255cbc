"""The objective of logistic regression, and the ways to descend it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import issparse
from scipy.special import expit, log_expit, log_softmax
from sklearn.utils.extmath import row_norms

from stringkernel._typing import Floats, Indices

# Wide enough that whole Newton steps are tried from the start.
TRUST_RADII = {"initial_trust_radius": 1e3, "max_trust_radius": 1e9}


class Fit(NamedTuple):
    """Where a descent ended, and the loss after each of its steps."""

    theta: Floats
    losses: list[float]
    has_converged: bool


class Objective:
    """The summed loss plus ``penalty · |θ[1:]|² / 2``, for θ of shape (1 + features, outputs).

    Two classes have one output. More have one each: under a softmax for the log loss, and each
    class against the rest for the absolute loss.
    """

    def __init__(self, X: Any, y: Indices, weights: Floats, loss: str, penalty: float) -> None:
        self.X, self.weights, self.loss, self.penalty = X, weights[:, None], loss, penalty
        n_classes = int(y.max()) + 1
        self.targets = y[:, None] == np.arange(int(n_classes == 2), n_classes)
        self.shape = (1 + X.shape[1], self.targets.shape[1])

    def _backward(self, slopes: Floats, theta: Floats) -> Floats:
        slopes = slopes * self.weights
        result = self.penalty * theta
        result[0] = slopes.sum(axis=0)
        result[1:] += self.X.T @ slopes
        return result

    def at(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return the value, the gradient and the rows' probabilities."""
        scores, y = self.X @ theta[1:] + theta[0], self.targets
        if self.loss == "absolute":
            p = expit(scores)
            losses, slopes = np.abs(y - p), (1 - 2 * y) * p * (1 - p)
        elif self.shape[1] == 1:
            p = expit(scores)
            losses, slopes = -log_expit(np.where(y, scores, -scores)), p - y
        else:
            logs = log_softmax(scores, axis=1)
            p = np.exp(logs)
            losses, slopes = -logs * y, p - y
        value = (self.weights * losses).sum() + self.penalty * np.vdot(theta[1:], theta[1:]) / 2
        return float(value), self._backward(slopes, theta), p

    def curvature(self, p: Floats, direction: Floats) -> Floats:
        """Return the log loss's Hessian, where the probabilities are ``p``, times ``direction``."""
        change = p * (self.X @ direction[1:] + direction[0])
        return self._backward(change - p * change.sum(axis=1, keepdims=True), direction)

    def safe_rate(self) -> float:
        """Return a step at which the log loss cannot rise: 1 over a bound on its curvature."""
        squares = self.weights[:, 0] @ (1 + row_norms(self.X, squared=True))
        return float(1 / (squares / (4 if self.shape[1] == 1 else 2) + self.penalty))

    def is_flat(self, gradient: Floats, tol: float) -> bool:
        """Tell whether the gradient for each unit of weight is within ``tol`` of zero."""
        return bool(np.linalg.norm(gradient) <= tol * self.weights.sum())


def descend(objective: Objective, theta: Floats, rate: float, max_iter: int, tol: float) -> Fit:
    """Take plain gradient steps. Under the absolute loss it takes them all."""
    _, gradient, _ = objective.at(theta)
    losses = []
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(max_iter):
            theta = theta - rate * gradient
            value, gradient, _ = objective.at(theta)
            if not np.isfinite(value):
                raise ValueError(f"gradient descent diverged; lower learning_rate={rate:g}")
            losses.append(value)
            if objective.loss == "log" and objective.is_flat(gradient, tol):
                return Fit(theta, losses, True)
    return Fit(theta, losses, objective.loss == "absolute")


def optimize(objective: Objective, start: Floats, solver: str, max_iter: int, tol: float) -> Fit:
    """Minimise the log loss with SciPy, by L-BFGS or by Newton steps from conjugate gradients.

    SciPy works on u, where θ = ``to_theta(u)`` gives centred features of at most unit size. The
    minimum is the same, and is found as quickly whatever the units of the features.
    """
    X, total = objective.X, objective.weights.sum()
    fractions = objective.weights[:, 0] / total
    means = fractions @ X
    squares = fractions @ X.multiply(X) - means**2 if issparse(X) else fractions @ (X - means) ** 2
    scales = np.append(1, 1 / np.sqrt(np.maximum(squares, 1)))[:, None]
    is_plain = means @ means <= 1 and (scales == 1).all()  # as TF-IDF is; u is then θ itself
    last: list[Any] = [None]

    def to_theta(u: Floats) -> Floats:
        theta = u.reshape(objective.shape)
        if not is_plain:
            theta = theta * scales
            theta[0] -= means @ theta[1:]
        return theta

    def to_u(gradient: Floats) -> Floats:
        if not is_plain:
            gradient[1:] -= np.outer(means, gradient[0])
            gradient *= scales
        return gradient.ravel()

    def evaluate(u: Floats) -> tuple[float, Floats]:
        if not np.array_equal(u, last[0]):
            value, gradient, p = objective.at(to_theta(u))
            last[:] = u.copy(), value, to_u(gradient), p
        return last[1], last[2]

    def curvature(u: Floats, direction: Floats) -> Floats:
        evaluate(u)
        return to_u(objective.curvature(last[3], to_theta(direction)))

    losses: list[float] = []
    options: dict[str, Any] = {"maxiter": max_iter, "gtol": tol * total}
    u = start / scales
    u[0] += 0 if is_plain else means @ start[1:]
    result = minimize(
        evaluate,
        u.ravel(),
        jac=True,
        callback=lambda u: losses.append(evaluate(u)[0]),
        **(
            {"method": "L-BFGS-B", "options": options | {"ftol": 0}}
            if solver == "lbfgs"
            else {"method": "trust-ncg", "hessp": curvature, "options": options | TRUST_RADII}
        ),
    )
    return Fit(to_theta(result.x), losses or [result.fun], result.status != 1)
