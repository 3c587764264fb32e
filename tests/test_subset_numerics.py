"""Greedy paths, stepwise searches, branch and bound and tours, against refitting every model."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from mcsel.numerics import best_subsets, greedy
from mcsel.numerics.best_subsets import BranchAndBound
from mcsel.numerics.least_squares import factorise
from mcsel.numerics.reduced import Tableau, reduce
from mcsel.numerics.tour import Tour

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero")

P = 9
KINDS = (
    "plain",
    "correlated",
    "duplicate",
    "constant",
    "trap",
    "exact",
    "exact powers",
    "tied",
    "binary",
    "wide",
    "units",
)


def awkward(kind, seed):
    rng = np.random.default_rng(seed)
    n = 8 if kind == "wide" else 32
    x, noise = rng.standard_normal((P, n)), rng.standard_normal(n)
    if kind == "correlated":
        x = x[0] + 1e-3 * x
    elif kind == "duplicate":
        x[6], x[4] = x[2], 3 - 2 * x[1]
    elif kind == "constant":
        x[3], x[7] = 0.1, 0.0
    elif kind == "trap":
        x[2:5] = np.arange(n) % 3 == np.arange(3)[:, None]
    elif kind == "exact powers":
        x = rng.uniform(-1, 2, n) ** np.arange(1, P + 1)[:, None]
    elif kind == "tied":  # orthogonal columns with equal effects
        signs = (-1.0) ** np.bitwise_count(np.arange(1, P + 2)[:, None] & rng.permutation(n))
        x, noise = signs[:-1], signs[-1]
    elif kind == "binary":
        x = (rng.random((P, n)) < 0.06).astype(float)
    y = 1 + x[1] + x[2] - x[5] + (0 if kind.startswith("exact") else noise)
    if kind == "units":
        x, y = (x + 1000) * 10.0 ** rng.integers(-30, 30, (P, 1)), y * 1e-20
    return x, y


def refitter(x, y, constant):
    """The rss of any subset, by LAPACK: 0 if it is exact, and NaN if it is collinear."""
    x = x - x[:, :1] * constant
    x = x / np.maximum(abs(x).max(axis=1, keepdims=True), 1e-300)

    @cache
    def rss(terms):
        design = np.vstack([np.ones((int(constant), len(y))), x[list(terms)]]).T
        coefficients, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-11)
        left = np.sum((y - design @ coefficients) ** 2)
        return np.nan if rank < design.shape[1] else left * (left > 1e-22 * (y @ y))

    return lambda terms: rss(tuple(sorted(terms)))


def first_best(models, value):
    values = np.array([value(model) for model in models], float)
    if np.isnan(values).all():
        return None
    least = np.nanmin(values)
    return models[
        np.argmax((values == least) | (values <= least + 1e-10 * abs(least) if np.isfinite(least) else False))
    ]


def independent(rss):
    model = ()
    for j in range(P):
        model += (j,) if not np.isnan(rss((*model, j))) else ()
    return model


def smaller(model, forced):
    return [tuple(k for k in model if k != j) for j in reversed(model) if j >= forced]


def larger(model):
    return [tuple(sorted((*model, j))) for j in range(P) if j not in model]


@pytest.fixture(params=[(kind, seed) for kind in KINDS for seed in range(3)], ids=str, scope="module")
def case(request):
    kind, seed = request.param
    x, y = awkward(kind, seed)
    constant, forced = seed != 1 or kind == "units" or kind.startswith("exact"), int(seed == 2)
    largest = 4 if kind == "wide" else P
    return reduce(x[None], y[None], constant), refitter(x, y, constant), forced, largest


def test_forward_adds_the_term_that_leaves_least(case):
    data, rss, forced, largest = case
    chain, model = greedy.forward(Tableau(data, forced, True, False), forced, largest), tuple(range(forced))
    for size in range(forced, largest + 1):
        if model is None or np.isnan(rss(model)):
            assert np.isnan(chain.deviance[0, size:]).all()
            break
        assert tuple(sorted(chain.order[0, :size])) == model
        assert chain.deviance[0, size] == pytest.approx(rss(model), rel=1e-8, abs=0)
        model = first_best(larger(model), rss)


def test_backward_drops_the_term_that_leaves_least(case):
    data, rss, forced, _ = case
    chain, model = greedy.backward(Tableau(data, P, False, True), forced), independent(rss)
    assert np.isnan(chain.deviance[0, len(model) + 1 :]).all()
    while model is not None:
        assert tuple(sorted(chain.order[0, : len(model)])) == model
        assert chain.deviance[0, len(model)] == pytest.approx(rss(model), rel=1e-8, abs=0)
        model = first_best(smaller(model, forced), rss)


def bic(rss, size, *_):
    return 32 * np.log(rss) + np.log(32) * size


@pytest.mark.parametrize(("adding", "dropping"), [(True, False), (False, True), (True, True)])
def test_stepwise_takes_the_best_move_until_none_helps(case, adding, dropping):
    data, rss, forced, largest = case
    largest = P if dropping else largest
    model, before = independent(rss) if dropping else tuple(range(forced)), None
    while model != before:
        drops = smaller(model, forced) if dropping else []
        adds = larger(model) if adding and len(model) < largest else []
        exact = [other for other in drops if rss(other) == 0]
        before, model = model, first_best([*exact, model, *drops, *adds], lambda m: bic(rss(m), len(m)))
    models = Tableau(data, P if dropping else forced, adding, dropping)
    score = greedy.stepwise(models, forced, bic, greedy.Steps(adding, dropping, largest, 1e-10))
    assert tuple(np.flatnonzero(models.included[0])) == model
    assert score[0] == pytest.approx(bic(rss(model), len(model)))


@pytest.mark.parametrize("rotations", [False, True])
def test_branch_and_bound_finds_what_enumeration_does(case, rotations, monkeypatch):
    data, rss, forced, largest = case
    monkeypatch.setattr(best_subsets, "_FIRST_BUDGET", 1.0)  # so that it pauses often
    if rotations:
        monkeypatch.setattr(best_subsets, "_elimination", lambda *_: None)
    found, winners = BranchAndBound(data, forced, largest).run(), []
    for size in range(forced, largest + 1):
        models = [(*range(forced), *rest) for rest in combinations(range(forced, P), size - forced)]
        model = first_best(models, rss)
        if model is None or (winners and rss(winners[-1]) == 0):
            assert np.isnan(found.rss[0, size])
            continue
        winners.append(model)
        assert tuple(np.flatnonzero(found.included[0, size])) == model
        assert found.rss[0, size] == pytest.approx(rss(model), rel=1e-8, abs=0)
    if winners:
        sizes = np.arange(largest + 1)
        bounded = BranchAndBound(data, forced, largest).run(lambda rss, _: bic(rss, sizes))
        size = np.nanargmin(bic(bounded.rss[0], sizes))
        assert tuple(np.flatnonzero(bounded.included[0, size])) == first_best(winners, lambda m: bic(rss(m), len(m)))


@pytest.mark.parametrize(("n", "p", "largest"), [(60, 26, 26), (29, 27, 12), (40, 35, 4)])
def test_the_two_kernels_agree_beyond_enumeration(n, p, largest, monkeypatch):
    rng = np.random.default_rng(p)
    x = rng.standard_normal((3, p, n)).cumsum(axis=1)
    data = reduce(x, 0.2 * x[:, ::2].sum(axis=1) + 3 * rng.standard_normal((3, n)), True)
    with monkeypatch.context() as patch:
        patch.delattr(best_subsets, "_rotation")
        eliminated = BranchAndBound(data, 0, largest).run()
    monkeypatch.setattr(best_subsets, "_elimination", lambda *_: None)
    assert np.array_equal(eliminated.included, BranchAndBound(data, 0, largest).run().included)


def test_many_more_columns_than_rows():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((30, 12)), rng.standard_normal(12)
    found, rss = BranchAndBound(reduce(x[None], y[None], True), 0, 3).run(), refitter(x, y, True)
    for size in (2, 3):
        assert tuple(np.flatnonzero(found.included[0, size])) == min(combinations(range(30), size), key=rss)


def listed_models(seed):
    """Some subsets in no order, among them the empty one and the full one."""
    some = np.random.default_rng(seed).random((40, P)) < np.linspace(-0.1, 1.1, 40)[:, None]
    return np.random.default_rng(seed).permutation(np.unique(some, axis=0))


@pytest.mark.parametrize("constant", [True, False])
@pytest.mark.parametrize("kind", ["plain", "correlated", "duplicate", "constant", "trap", "binary", "wide"])
def test_a_tour_fits_each_model_on_its_independent_terms(kind, constant):
    (x, y), (new_x, new_y), models = awkward(kind, 0), awkward(kind, 1), listed_models(constant)
    tour, factor = Tour(models, constant), factorise(x[None], y[None], constant)
    (rss,), (ranks,) = tour.fits(factor)
    (kept,), (errors,) = tour.independent(factor), tour.errors(factor, new_x[None], new_y[None], False)
    (press,), refit = tour.errors(factor, x[None], y[None], True), refitter(x, y, constant)
    coefficients = np.zeros((len(models), 1 + P))
    for i, model in enumerate(models):
        terms = independent(lambda some, model=model: refit(some) if model[list(some)].all() else np.nan)
        assert tuple(np.flatnonzero(kept[i])) == terms and ranks[i] == len(terms)
        assert rss[i] == pytest.approx(refit(terms))
        columns = [0] * constant + [1 + j for j in terms]
        design = np.vstack([np.ones(len(y)), x])[columns].T
        inverse = np.linalg.pinv(design)
        coefficients[i, columns] = inverse @ y
        assert errors[i] == pytest.approx(np.square(new_y - coefficients[i, 0] - coefficients[i, 1:] @ new_x).sum())
        free = 1 - np.vecdot(design, inverse.T)
        if free.min() > 1e-6:
            assert press[i] == pytest.approx(np.square((y - design @ inverse @ y) / free).sum())
    weights = np.linspace(0, 2 / len(models), len(models))
    (average,), (shares,) = tour.average(factor, weights[None])
    assert average == pytest.approx(weights @ coefficients) and shares == pytest.approx(weights @ models)


def test_a_tour_gives_the_same_bits_beside_collinear_data():
    x, y = map(np.array, zip(*(awkward(kind, 0) for kind in KINDS if kind != "wide"), strict=True))
    tour, weights = Tour(listed_models(2), True), np.ones((len(y), len(listed_models(2))))

    def results(rows):
        factor = factorise(x[rows], y[rows], True)
        errors = tour.errors(factor, x[rows], y[rows], True)
        return np.hstack([*tour.fits(factor), errors, *tour.average(factor, weights[rows])])

    np.testing.assert_array_equal(results(slice(None)), np.vstack([results([r]) for r in range(len(y))]))
