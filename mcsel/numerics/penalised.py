"""Penalised regression for a batch: the path on a grid of λ, and its deviance on held-out rows.

The steps run down the grid, and within each λ through the blends of `relax`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, log

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.likelihood import BINOMIAL, FAMILIES, GAUSSIAN, Likelihood
from mcsel.numerics.kernels.standardise import CENTRE, SCALE, deviances
from mcsel.numerics.kernels.vectors import padded
from mcsel.numerics.penalties import Penalty, Slopes
from mcsel.numerics.standardised import Standardised, every_row

_CACHED_VALUES = 3 * 2**17  # replications are taken in parts of about this many numbers
_SUREST = log(1e5 - 1)  # as in cv.glmnet, a held-out row's probability counts as from 1e-5 to 1 - 1e-5


@dataclass(frozen=True)
class Method:
    penalty: Penalty = field(default_factory=Penalty)
    intercept: bool = True
    relax: tuple[float, ...] = (1.0,)  # the penalised fit's shares in blends with the plain one, falling
    max_terms: int | None = None  # the path ends before it first has more penalised slopes
    refit: bool = False  # whether the chosen step's regressors are then fitted without the penalty


@dataclass(frozen=True)
class Grid:
    """`values`, falling; or else `count` geometric points from the largest useful λ down to `ratio` of it."""

    values: tuple[float, ...] = ()
    count: int = 100
    ratio: float = 1e-4

    def __len__(self) -> int:
        return len(self.values) or self.count


@dataclass(frozen=True)
class Solutions:
    """A batch's paths."""

    lambdas: Floats  # (replications, points), NaN once the path has ended
    about: Floats  # as in `Standardised`
    terms: Ints  # as in `Slopes`
    slopes: Floats  # standardised, and 0 in an empty place
    df: Floats  # (replications, steps): the slopes that are free or not 0, or a ridge's trace; NaN if there is no fit
    separated: Bools  # (replications, steps)

    def coefficients(self, step: Ints) -> Floats:
        """The intercept and every slope, at one step for each replication."""
        return _in_own_units(self._slopes_at(step), self.about)

    def support(self, step: Ints) -> Bools:
        return self._slopes_at(step)[:, :-1] != 0

    def _slopes_at(self, step: Ints) -> Floats:
        return _spread(self.terms, self.slopes[np.arange(len(step)), :, step], self.about)

    def errors_on(self, x: Floats, targets: Floats, likelihood: Likelihood = GAUSSIAN) -> Floats:
        """(replications, targets, steps): how far the fits at x are from each target, as deviances."""
        out = self.blank()[:, None].repeat(targets.shape[1], axis=1)
        deviances(
            x, targets, every_row(targets[:, 0]), self.about, self.terms, self.slopes, _code(likelihood), inf, out
        )
        return out[..., : self.df.shape[1]]

    def blank(self) -> Floats:
        """(replications, padded steps): 0 where there is a fit, and otherwise NaN."""
        out = np.full((len(self.df), self.slopes.shape[2]), np.nan)
        out[:, : self.df.shape[1]] = np.where(np.isnan(self.df), np.nan, 0.0)
        return out


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # data beyond the range of floats fail as NaN
def solve_path(x: Floats, y: Floats, method: Method, grid: Grid | Floats) -> Solutions:
    """The path of each replication, on a `Grid` or on its own row of λ."""
    if isinstance(grid, Grid):
        parts = [_solve_part(x[part], y[part], method, grid) for part in _parts(x, len(grid))]
    else:
        parts = [_solve_part(x[part], y[part], method, grid[part]) for part in _parts(x, grid.shape[1])]
    if len(parts) == 1:
        return parts[0]
    return Solutions(**{name: _stacked([vars(part)[name] for part in parts]) for name in vars(parts[0])})


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def held_out_errors(
    x: Floats, y: Floats, method: Method, whole: Solutions, order: Ints, folds: Sequence[tuple[int, int]]
) -> Floats:
    """(folds, replications, steps): the deviance of rows `order[:, start:stop]`, on the path of all the others.

    Scales and adaptive weights are each fold's own. The grid, and where it ends, are the `whole` sample's.
    """
    penalty = method.penalty
    family, limit = _code(penalty.likelihood), _SUREST if penalty.likelihood == BINOMIAL else inf
    out = np.tile(whole.blank(), (len(folds), 1, 1))
    for part in _parts(x, whole.lambdas.shape[1]):
        grid = _padded_grid(whole.lambdas[part])
        sets = penalty.training_sets(x[part], y[part], order[part], folds, method.intercept)
        for errors, (start, stop), data in zip(out[:, part], folds, sets, strict=True):
            slopes = _relaxed(data, penalty.slopes(data, penalty.weights(data), grid / penalty.unit(data)), method)
            held, terms, values = order[part, start:stop], slopes.terms, slopes.values
            deviances(x[part], y[part, None], held, data.about, terms, values, family, limit, errors[:, None])
    return out[..., : whole.df.shape[1]]


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def refitted(x: Floats, y: Floats, method: Method, whole: Solutions, step: Ints) -> tuple[Floats, Bools]:
    """The unpenalised coefficients of the regressors at these steps, and whether the data are separated by them."""
    out, separated = np.empty((len(y), x.shape[1] + 1)), np.zeros(len(y), bool)
    chosen = whole.slopes[np.arange(len(y)), :, step, None]
    for part in _parts(x, 1):
        data = method.penalty.standardise(x[part], y[part], method.intercept)
        fits = _unpenalised(data, Slopes(whole.terms[part], chosen[part]), method)
        out[part] = _in_own_units(_spread(fits.terms, fits.values[..., 0], data.about), data.about)
        separated[part] = False if fits.separated is None else fits.separated[:, 0]
    return out, separated


def _solve_part(x: Floats, y: Floats, method: Method, grid: Grid | Floats) -> Solutions:
    penalty = method.penalty
    data = penalty.standardise(x, y, method.intercept)
    weights, unit = penalty.weights(data), penalty.unit(data)
    if not isinstance(grid, Grid):
        lambdas = grid.copy()
    elif grid.values:
        lambdas = np.tile(grid.values, (len(y), 1))
    else:
        lambdas = penalty.largest(data, weights) * unit * np.geomspace(1.0, grid.ratio, grid.count)
    lambdas[~np.isfinite(data.scales).all(axis=1)] = np.nan
    points = lambdas.shape[1]

    slopes = penalty.slopes(data, weights, _padded_grid(lambdas) / unit, method.max_terms, traced=True).trimmed()
    sizes = ((slopes.values != 0) & ~_free(data, slopes, method)).sum(axis=1, dtype=float)[:, :points]
    if method.max_terms is not None:
        lambdas[np.logical_or.accumulate(sizes > method.max_terms, axis=1)] = np.nan
    df = sizes + len(penalty.free) if slopes.trace is None else slopes.trace[:, :points]
    df = np.where(np.isnan(lambdas), np.nan, df).repeat(len(method.relax), axis=1)
    slopes = _relaxed(data, slopes, method)
    df[np.isnan(slopes.values.sum(axis=1)[:, : df.shape[1]])] = np.nan
    separated = np.zeros(df.shape, bool) if slopes.separated is None else slopes.separated[:, : df.shape[1]]
    return Solutions(lambdas, data.about, slopes.terms, slopes.values, df, separated & ~np.isnan(df))


def _relaxed(data: Standardised, slopes: Slopes, method: Method) -> Slopes:
    if method.relax == (1.0,):
        return slopes
    slopes = slopes.trimmed()
    terms, values = slopes.terms, slopes.values
    plain = _unpenalised(data, slopes, method)
    blends = np.empty((*values.shape, len(method.relax)))
    for i, share in enumerate(method.relax):
        blends[..., i] = values if share == 1 else plain.values + share * (values - plain.values)
    separated = None
    if plain.separated is not None and slopes.separated is not None:
        either = np.where(np.equal(method.relax, 1), slopes.separated[..., None], plain.separated[..., None])
        separated = either.reshape(len(terms), -1)
    return Slopes(terms, blends.reshape(*terms.shape, values.shape[2] * len(method.relax)), separated=separated)


def _free(data: Standardised, slopes: Slopes, method: Method) -> Bools:
    """(replications, places, 1): the terms without a penalty."""
    return np.isin(slopes.terms, (*method.penalty.free, data.regressors))[..., None]


def _unpenalised(data: Standardised, slopes: Slopes, method: Method) -> Slopes:
    """On each step's regressors; NaN where the coefficients outnumber the rows."""
    support = ((slopes.values != 0) | _free(data, slopes, method)) & (slopes.terms < data.regressors)[..., None]
    fits, most = method.penalty.unpenalised(data, slopes.terms, support), data.n - method.intercept
    if support.shape[1] > most:
        fits.values[support & (support.sum(axis=1, keepdims=True) > most)] = np.nan
    return fits


def _code(likelihood: Likelihood) -> int:
    return list(FAMILIES).index(likelihood.name)


def _spread(terms: Ints, slopes: Floats, about: Floats) -> Floats:
    """A slope for every regressor, and then a GLM's intercept."""
    out = np.zeros((len(terms), about.shape[2] + 1))  # one more takes the empty places
    np.put_along_axis(out, terms, slopes, axis=1)
    return out[:, :-1]


def _in_own_units(slopes: Floats, about: Floats) -> Floats:
    """The intercept and the slopes, from standardised ones as `_spread` gives them."""
    centres, scales = about[:, CENTRE], about[:, SCALE]
    own = slopes[:, :-1] * (scales[:, -1:] / scales[:, :-1])
    return np.column_stack([centres[:, -1] + slopes[:, -1] - (own * centres[:, :-1]).sum(axis=1), own])


def _parts(x: Floats, points: int) -> Iterator[slice]:
    count, p, n = x.shape
    size = max(_CACHED_VALUES // ((p + 1) * (n + points)), 1)
    return (slice(start, start + size) for start in range(0, count, size))


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Along the replications, with empty places where a part keeps fewer regressors than another."""
    width, first = max(part.shape[1] for part in parts), parts[0]
    empty = -1 if first.dtype.kind == "i" else 0
    out = np.full((sum(map(len, parts)), width, *first.shape[2:]), empty, first.dtype)
    for start, part in zip(range(0, len(out), len(first)), parts, strict=True):
        out[start : start + len(part), : part.shape[1]] = part
    return out


def _padded_grid(lambdas: Floats) -> Floats:
    grid = np.full((len(lambdas), padded(lambdas.shape[1])), np.nan)
    grid[:, : lambdas.shape[1]] = lambdas
    return grid
