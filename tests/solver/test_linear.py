import signal
import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from stringkernel.runtime import memory
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import thread_limit
from stringkernel.solver.linear import BATCH_WIDTH, SparseRows, solve_linear

both_losses = pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
LANE_COUNTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65]


def random_matrix(n_rows=120, n_features=60, seed=0):
    """Return unit rows of every length from empty to full, with their columns out of order."""
    rng = np.random.default_rng(seed)
    sizes = np.arange(n_rows) % (n_features + 1)
    columns = np.concatenate([rng.permutation(n_features)[:size] for size in sizes])
    values = rng.normal(size=len(columns)).astype(np.float32)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    arrays = values, columns.astype(np.int32), offsets.astype(np.int32)
    return normalize(sparse.csr_matrix(arrays, (n_rows, n_features)))


def random_costs(matrix, n_problems, seed=0):
    """Return noisy linear labels, with a C for each problem, weights, and some rows left out."""
    rng = np.random.default_rng(seed)
    shape = matrix.shape[0], n_problems
    scores = matrix @ rng.normal(size=(matrix.shape[1], n_problems)) + rng.normal(0.3, 0.3, shape)
    weights = rng.choice([0, 0.5, 1, 2], shape) * rng.choice([0.1, 1, 5], n_problems)
    return (np.sign(scores) * weights).astype(np.float32)


def solve(matrix, costs, **options):
    options = {"tol": 1e-4, "max_epochs": 100_000} | options
    return solve_linear(SparseRows.from_csr(matrix), costs, **options)


def assert_optimal(matrix, costs, solution, loss, bias=1.0):
    """Check the KKT conditions, in float64."""
    assert solution.converged.all()
    dual = solution.dual_coef.astype(float)
    np.testing.assert_allclose(solution.coef, matrix.T @ dual, atol=2e-4)
    np.testing.assert_allclose(solution.intercept, bias**2 * dual.sum(axis=0), atol=2e-4)
    assert not dual[costs == 0].any()

    used = costs != 0
    scores = matrix @ solution.coef.astype(float) + solution.intercept
    y, C = np.sign(costs[used]), np.abs(costs[used])
    alpha, slack = y * dual[used], 1 - y * scores[used]
    assert (alpha >= 0).all()
    if loss == "hinge":
        assert (alpha <= C).all()
        assert (slack[alpha > 0] > -1e-3).all()
        assert (slack[alpha < C] < 1e-3).all()
    else:
        np.testing.assert_allclose(alpha / (2 * C), np.maximum(slack, 0), atol=1e-3)


@both_losses
@pytest.mark.parametrize("n_problems", LANE_COUNTS)
def test_every_lane_meets_the_kkt_conditions(isa, loss, n_problems):
    matrix = random_matrix()
    costs = random_costs(matrix, n_problems)
    with thread_limit(1):
        assert_optimal(matrix, costs, solve(matrix, costs, loss=loss), loss)


@both_losses
@pytest.mark.parametrize("bias", [0, 0.3, 2])
def test_the_optimum_is_liblinears(isa, loss, bias):
    matrix = random_matrix()
    costs = random_costs(matrix, 3)
    solution = solve(matrix, costs, loss=loss, bias=bias)
    assert_optimal(matrix, costs, solution, loss, bias)

    def objective(coef, intercept, cost):
        slack = np.maximum(1 - np.sign(cost) * (matrix @ coef + intercept), 0)
        penalty = coef @ coef + (intercept / (bias or 1)) ** 2
        return penalty / 2 + np.abs(cost) @ slack ** (1 if loss == "hinge" else 2)

    for coef, intercept, cost in zip(solution.coef.T, solution.intercept, costs.T, strict=True):
        used = cost != 0
        theirs = LinearSVC(loss=loss, tol=1e-7, max_iter=10**6, dual=True, random_state=0)
        theirs.set_params(fit_intercept=bias > 0, intercept_scaling=bias or 1)
        theirs.fit(matrix[used], np.sign(cost[used]), np.abs(cost[used]))
        wanted = objective(theirs.coef_[0], np.ravel(theirs.intercept_)[0], cost)
        assert objective(coef, intercept, cost) == pytest.approx(wanted, rel=2e-4)
        np.testing.assert_allclose(coef, theirs.coef_[0], atol=5e-3)


@both_losses
def test_a_solution_depends_on_neither_its_batch_nor_the_threads(isa, loss):
    matrix = random_matrix(700)
    costs = random_costs(matrix, BATCH_WIDTH + 5)
    options = {"loss": loss, "tol": 0.05, "max_epochs": 40}  # so early that any change would show
    with thread_limit(1):
        whole = solve(matrix, costs, **options)
    assert 0 < whole.converged.sum() < costs.shape[1]
    for n_threads, batch in [(2, slice(None)), (7, slice(None)), (2, slice(3, 13))] + [
        (1, slice(5, 5 + width)) for width in (1, 2, 3, 8, 16)
    ]:
        with thread_limit(n_threads):
            part = solve(matrix, costs[:, batch], **options)
        for found, wanted in zip(part, whole, strict=True):
            np.testing.assert_array_equal(found, wanted[..., batch])


@both_losses
def test_a_row_with_no_cost_is_as_good_as_absent(loss):
    matrix = random_matrix()
    costs = random_costs(matrix, 1)
    used = costs[:, 0] != 0
    found, wanted = solve(matrix, costs, loss=loss), solve(matrix[used], costs[used], loss=loss)
    np.testing.assert_allclose(found.coef, wanted.coef, atol=2e-3)


@pytest.mark.parametrize("n_features", [0, 3])
@pytest.mark.parametrize(("loss", "factor"), [("hinge", 1), ("squared_hinge", 2)])
def test_empty_rows_bear_their_whole_loss(isa, loss, factor, n_features):
    matrix = sparse.csr_matrix((3, n_features))
    costs = np.array([[2, 0], [-0.5, 0], [0, 0]])
    solution = solve(matrix, costs, loss=loss, bias=0)
    assert solution.converged.all()
    np.testing.assert_allclose(solution.dual_coef, factor * costs)
    np.testing.assert_array_equal(solution.coef, np.zeros((n_features, 2)))
    np.testing.assert_array_equal(SparseRows.from_csr(matrix).dot(solution.coef), np.zeros((3, 2)))


def test_no_rows_give_no_weights():
    solution = solve(sparse.csr_matrix((0, 3)), np.zeros((0, 2)))
    assert solution.converged.all()
    np.testing.assert_array_equal(solution.coef, np.zeros((3, 2)))


def test_weights_too_many_for_the_cache_give_the_same_solution(isa):
    matrix = random_matrix()
    spread = sparse.csr_matrix((matrix.data, matrix.indices * 4000, matrix.indptr), (120, 240_000))
    costs = random_costs(matrix, 16)
    with thread_limit(1):
        found, wanted = solve(spread, costs), solve(matrix, costs)
    np.testing.assert_array_equal(found.coef[::4000], wanted.coef)
    scores = SparseRows.from_csr(spread).dot(found.coef)
    np.testing.assert_allclose(scores, matrix @ wanted.coef, atol=1e-5)


def test_rows_sorted_by_class_are_shuffled_well():
    rng = np.random.default_rng(0)
    y = np.repeat([-1, 1], 20_000)
    matrix = sparse.csr_matrix(normalize(rng.normal(1, 1, (len(y), 8)) + y[:, None] * np.eye(8)[0]))
    assert solve(matrix, 0.1 * y[:, None], tol=0.05).n_epochs[0] < 20


def test_each_problem_stops_by_itself():
    matrix = random_matrix()
    costs = np.sign(random_costs(matrix, 1)) * [1e-3, 1e3]
    solution = solve(matrix, costs, max_epochs=10)
    assert solution.converged.tolist() == [True, False]
    assert solution.n_epochs[0] < solution.n_epochs[1] == 10


def test_a_raised_flag_stops_the_native_loop(isa):
    matrix = random_matrix()
    _, _, dual_coef, _, converged = vector_module("solver._linear", "float32").solve(
        SparseRows.from_csr(matrix),
        random_costs(matrix, 3),
        **{"is_squared": True, "bias": 1, "tol": 0.1, "max_epochs": 9},
        stop=np.ones(1, np.uint8),
    )
    assert not dual_coef.any()
    assert not converged.any()


def test_ctrl_c_ends_a_descent_that_would_not_end():
    matrix = random_matrix(5000)
    costs = np.random.default_rng(0).choice([-1e9, 1e9], (5000, 8))
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solve(matrix, costs, tol=1e-12, max_epochs=10**12)
    finally:
        timer.cancel()


@pytest.mark.parametrize("n_outputs", [0, *LANE_COUNTS])
def test_dot_is_scipys(isa, n_outputs):
    matrix = random_matrix()
    X = SparseRows.from_csr(matrix)
    wide = np.random.default_rng(0).normal(size=(60, 2 * n_outputs)).astype(np.float32)
    part = wide[:, n_outputs:]
    for coef in (part, part.copy(), part[::-1], part.astype(float), wide[:, ::2]):
        np.testing.assert_allclose(X.dot(coef), matrix @ coef, atol=1e-5)
    for rows in ([], [7], [119, 0, 61, 7, 7]):
        np.testing.assert_allclose(X.dot(part, rows), (matrix @ part)[rows], atol=1e-5)


def test_dot_in_many_tasks():
    matrix = random_matrix(5000)
    coef = np.random.default_rng(0).normal(size=(60, 100))
    np.testing.assert_allclose(SparseRows.from_csr(matrix).dot(coef), matrix @ coef, atol=1e-5)


def test_the_entries_are_not_copied():
    matrix = random_matrix()
    X = SparseRows.from_csr(matrix)
    assert np.shares_memory(X.columns, matrix.indices)
    assert np.shares_memory(X.values, matrix.data)


@pytest.mark.parametrize(
    ("offsets", "columns", "values", "message"),
    [
        ([], [], [], "offsets"),
        ([-1, 1], [0], [1], "offsets"),
        ([0, 2], [0], [1], "offsets"),
        ([0, 2, 1], [0], [1], "offsets"),
        ([0, 1], [0], [], "offsets"),
        ([0, 1], [3], [1], "columns must be integers from 0 to 2"),
        ([0, 1], [-1], [1], "columns"),
        ([0, 1], [0], [np.nan], "finite"),
        ([0, 1], [0], [1e30], "finite"),
    ],
)
def test_bad_matrices_are_refused(offsets, columns, values, message):
    with pytest.raises(ValueError, match=message):
        SparseRows(np.int64(offsets), np.int32(columns), np.float32(values), 3)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("signed_costs", [1, -1]),
        ("signed_costs", [[1]]),
        ("signed_costs", [[], []]),
        ("signed_costs", [[1], [np.inf]]),
        ("loss", "log"),
        ("bias", -1),
        ("tol", 0),
        ("max_epochs", 0),
    ],
)
def test_bad_arguments_are_refused(name, value):
    X = SparseRows.from_csr(sparse.eye(2, format="csr"))
    with pytest.raises(ValueError, match=f"{name} must"):
        solve_linear(X, **{"signed_costs": [[1], [-1]], name: value})


def test_bad_products_are_refused():
    X = SparseRows.from_csr(sparse.eye(2, format="csr"))
    with pytest.raises(ValueError, match="coef must"):
        X.dot(np.ones((3, 1)))
    for rows in ([2], [-1], [True, False]):
        with pytest.raises(ValueError, match="rows must"):
            X.dot(np.ones((2, 1)), rows)


def test_weights_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    with pytest.raises(MemoryError, match="10,000,000 features"):
        solve(sparse.csr_matrix((2, 10**7)), np.ones((2, 10)))
