"""A model of a symmetric matrix K that learns from products, and the step that it proposes.

With orthonormal directions as the rows of S, their products with K as the rows of Y, and T = S Yᵀ,
the block BFGS model of K is

    B = θ (I − SᵀS) + Yᵀ T⁻¹ Y

It equals K along S. Elsewhere it guesses the curvature θ, which is that along the newest direction.
T's eigenvalues are taken without their signs, so that B is positive definite even if K is not.
The constants assume that K has ones on its diagonal.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats

MAX_DIRECTIONS = 32
KEPT_DIRECTIONS = 16  # of the greatest curvature, when the model is full
MIN_CURVATURE = 1e-6
DAMPING = 1e-3  # of θ, which is added along S so that no step is endless

MAX_NEWTON_STEPS, MAX_HALVINGS, MAX_PROJECTION_STEPS = 20, 10, 100
NEWTON_FRACTION = 0.1  # of the step's length: the residual at which Newton's method stops


class CurvatureModel:
    """Models the matrix of ``multiply``, for steps that are orthogonal to each row of ``normals``.

    ``normals[k]`` is positive within ``groups[k]`` and 0 outside it.
    """

    def __init__(
        self, multiply: Callable[[Floats], Floats], normals: Floats, groups: list[slice]
    ) -> None:
        self._multiply, self._groups = multiply, groups
        # W holds the normals, and then a row of S and a row of Y in turn.
        self._s_rows, self._y_rows = (slice(len(groups) + k, None, 2) for k in (0, 1))
        self._store = np.empty((len(groups) + 2 * MAX_DIRECTIONS, normals.shape[1]))
        self._W = self._store[: len(groups)]
        self._W[:] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        self._T, self._theta = np.empty((0, 0)), 1.0
        # W Wᵀ over the variables that were last free. Few of those change from step to step.
        self._is_free = np.zeros(normals.shape[1], bool)
        self._free_gram = np.zeros((len(groups), len(groups)))

    def learn(self, step: Floats) -> Floats:
        """Return ``K @ step``, and make the model exact along ``step``.

        Only the part that is orthogonal to S is multiplied by K. Subtracting the known part from
        the whole step's product instead would magnify the product's rounding error.
        """
        S, Y = self._W[self._s_rows], self._W[self._y_rows]
        known, rest = np.zeros(len(S)), step
        for _ in range(2):  # Gram–Schmidt needs a second pass to be accurate
            known += (along := S @ rest)
            rest = rest - along @ S
        product, length = known @ Y, np.linalg.norm(rest)
        if length > 1e-12 * np.linalg.norm(step):
            self._append(rest / length)
            product += length * self._W[-1]
        if len(self._T) == MAX_DIRECTIONS:
            self._forget(np.append(known, length))
        return product

    def _append(self, direction: Floats) -> None:
        W = self._W = self._store[: len(self._W) + 2]
        W[-2], W[-1] = direction, self._multiply(direction)
        self._T = _bordered(self._T, (W[self._s_rows] @ W[-1])[None])
        self._free_gram = _bordered(
            self._free_gram, np.array([W @ w for w in W[-2:] * self._is_free])
        )
        self._theta = max(abs(self._T[-1, -1]), MIN_CURVATURE)

    def _forget(self, last_step: Floats) -> None:
        """Keep only the steepest directions, and the last step, given in the coordinates of S."""
        steepest = np.linalg.eigh(self._T)[1][:, -KEPT_DIRECTIONS:]
        kept = np.linalg.qr(np.column_stack([steepest, last_step]))[0].T
        W = self._store[: len(self._groups) + 2 * len(kept)]
        for rows in self._s_rows, self._y_rows:
            W[rows] = kept @ self._W[rows]
        self._W, self._T = W, kept @ self._T @ kept.T
        self._free_gram = (W * self._is_free) @ W.T

    def propose(self, gradient: Floats, lower: Floats, upper: Floats) -> Floats:
        """Return a feasible step d that roughly maximises ``gradient·d − ½ dᵀBd``.

        Write B = θI + Wᵀ M⁻¹ W. The best step is the projection of (gradient − Wᵀu) / θ, where the
        few numbers u solve W d = M u. That is piecewise linear in u, and suits Newton's method.
        """
        W, theta, (M, whiten) = self._W, self._theta, self._middle()
        u, target = np.zeros(len(W)), gradient / theta
        step = gradient_step = self._project(target, lower, upper)
        residual = W @ step
        for _ in range(MAX_NEWTON_STEPS):
            if (error := np.linalg.norm(whiten @ residual)) <= NEWTON_FRACTION * np.linalg.norm(
                step
            ):
                break
            self._set_free((lower < step) & (step < upper))
            change = np.linalg.solve(self._free_gram / theta + M, residual)
            shift = change @ W / theta
            for fraction in 0.5 ** np.arange(MAX_HALVINGS):
                step = self._project(trial := target - fraction * shift, lower, upper)
                residual = W @ step - M @ (u + fraction * change)
                if np.linalg.norm(whiten @ residual) < error:
                    break
            u, target = u + fraction * change, trial
        return step if gradient @ step > 0 else gradient_step

    def _middle(self) -> tuple[Floats, Floats]:
        """Return M, and a matrix that turns a residual of W d = M u into units of the step."""
        s, y, theta = self._s_rows, self._y_rows, self._theta
        values, vectors = np.linalg.eigh(self._T)
        values = np.maximum(np.abs(values), MIN_CURVATURE * theta)
        whiten = np.eye(len(self._W))
        M = whiten * 1e-12 / theta  # for a group that has no free variable
        M[s, s] = np.eye(len(values)) / (theta * (DAMPING - 1))
        M[y, y] = (vectors * values) @ vectors.T
        whiten[y, y] = (vectors / np.sqrt(values * theta)).T
        return M, whiten

    def _set_free(self, is_free: NDArray[np.bool_]) -> None:
        changed = np.flatnonzero(is_free != self._is_free)
        columns = self._W[:, changed]
        self._free_gram += (columns * np.where(is_free[changed], 1, -1)) @ columns.T
        self._is_free = is_free

    def _project(self, target: Floats, lower: Floats, upper: Floats) -> Floats:
        """Return the nearest feasible step. ``target`` is moved along the normals, in place."""
        for normal, group in zip(self._W, self._groups, strict=False):
            _balance(target[group], normal[group], lower[group], upper[group])
        return np.clip(target, lower, upper)


def _balance(target: Floats, normal: Floats, lower: Floats, upper: Floats) -> None:
    """Move ``target`` along ``normal`` until, once clipped, it is orthogonal to ``normal``.

    This is Newton's method within a bracket. The bounds must hold 0 between them.
    """
    ratios = target / normal
    low, high = ratios.min(), ratios.max()
    for _ in range(MAX_PROJECTION_STEPS):
        clipped = np.clip(target, lower, upper)
        if abs(excess := normal @ clipped) <= 1e-14 * np.linalg.norm(clipped):
            return
        low, high = (0, high) if excess > 0 else (low, 0)
        slope = (normal * (clipped == target)) @ normal
        move = excess / slope if low * slope < excess < high * slope else (low + high) / 2
        target -= move * normal
        low, high = low - move, high - move


def _bordered(matrix: Floats, rows: Floats) -> Floats:
    """Return a symmetric matrix with more rows and columns at its end."""
    return np.vstack([np.hstack([matrix, rows[:, : len(matrix)].T]), rows])
