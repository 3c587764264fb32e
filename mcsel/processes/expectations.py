"""The mean and variance of a function of some regressors and the time, over a design's rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats
from mcsel.core.population import Quadrature
from mcsel.numerics.quadrature import Rule, gauss, resolve
from mcsel.processes.design import Design, Group
from mcsel.processes.distributions import Law
from mcsel.processes.formulas import Formula
from mcsel.processes.margins import Binary, Grid, from_normal

_SCRAMBLES = 8
_LOG_POINTS = 15  # of each scramble
_MAX_DIMENSIONS = 200
_MAX_ERROR = 0.005  # the relative standard error of a moment from Sobol's points
_NORMAL_REACH, _NORMAL_POINTS = 10, 4001


@dataclass(frozen=True)
class Polynomial:
    """A polynomial in the first regressor, with what is needed here of a `Formula`."""

    coefficients: tuple[float, ...]
    timed = False

    @property
    def columns(self) -> dict[str, int]:
        return {"x": 0}

    def at(self, x: Mapping[int, Floats], time: Floats | None = None) -> Any:
        return np.polynomial.polynomial.polyval(x[0], self.coefficients)


@dataclass(frozen=True)
class Combination:
    """Likewise a constant, and a multiple of each regressor."""

    coefficients: tuple[float, ...]
    timed = False

    @property
    def columns(self) -> dict[str, int]:
        return {f"x{column + 1}": column for column, slope in enumerate(self.coefficients[1:]) if slope}

    def at(self, x: Mapping[int, Floats], time: Floats | None = None) -> Any:
        return self.coefficients[0] + sum(self.coefficients[1 + column] * x[column] for column in self.columns.values())


FunctionOfX = Formula | Polynomial | Combination


def _groups_in(design: Design, function: FunctionOfX) -> list[Group]:
    columns = set(function.columns.values())
    return [group for group in design.groups if columns.intersection(group.columns)]


def _margin(group: Group, column: int, n: int) -> tuple[Law, float] | None:
    """The law of which a regressor is a multiple, and that multiple, if there is one."""
    if isinstance(group.law, Grid) or (group.law.kind != "normal" and group.ar):
        return None
    if not group.structure:
        return group.law, 1.0
    (loadings,) = group.spread((group.places == column)[None].astype(float), n)
    if group.law.kind != "normal" and np.count_nonzero(loadings) > 1:
        return None
    return group.law, float(np.sqrt(np.sum(loadings**2)))


@lru_cache(maxsize=16)
def _rule(law: Law, scale: float, function: FunctionOfX, power: int) -> Rule | None:
    def values(x: Floats) -> Floats:
        return function.at(dict.fromkeys(function.columns.values(), x))

    if isinstance(law, Binary):
        x = np.array([0.0, 1.0])
        return Rule(x, x, np.array([1 - law.p, law.p]), np.broadcast_to(values(x), 2))
    return resolve(lambda z: scale * from_normal(law, z), values, power)


@lru_cache(maxsize=256)
def _quadrature(law: Law, scale: float, function: FunctionOfX, degree: int) -> Quadrature | None:
    rule = _rule(law, scale, function, 2)
    if rule and isinstance(law, Binary):
        return Quadrature(rule.x, rule.weights, rule.values, 0.0)
    return gauss(rule, degree) if rule else None


def quadrature(design: Design, function: FunctionOfX, degree: int) -> Quadrature | None:
    """For a design of one random regressor."""
    margin = _margin(design.groups[0], 0, design.n)
    return _quadrature(*margin, function, degree) if margin else None


def _loadings(group: Group, used: list[int], n: int) -> Floats:
    """The used regressors as combinations of as few independent draws from the group's law as will do."""
    if group.ar and group.law.kind != "normal":
        raise InputError("the distribution of regressors that are autoregressive and not normal is unknown")
    if not group.structure:
        return np.eye(len(used))
    loadings = group.spread(np.equal.outer(used, group.places).astype(float), n)
    if group.law.kind == "normal":
        return np.linalg.qr(loadings.T).R.T
    return loadings[:, abs(loadings).max(axis=0) > 1e-6 * abs(loadings).max()]


def _sobol_samples(design: Design, function: FunctionOfX) -> Iterator[Floats]:
    """The function at several scrambles of Sobol's points. The first coordinate picks the time."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    used = {group: sorted(set(function.columns.values()).intersection(group.columns)) for group in design.groups}
    random = [group for group in design.groups if used[group] and not isinstance(group.law, Grid)]
    loadings = {group: _loadings(group, used[group], design.n) for group in random}
    dimensions = sum(matrix.shape[1] for matrix in loadings.values())
    if dimensions > _MAX_DIMENSIONS:
        raise InputError(f"it depends on over {_MAX_DIMENSIONS} draws that are not normal")
    for scramble in range(_SCRAMBLES):
        points = Sobol(dimensions + 1, bits=52, seed=scramble).random_base2(_LOG_POINTS).T
        row, z = (points[0] * design.n).astype(int), ndtri(points[1:])
        x = {}
        for group in design.groups:
            if isinstance(group.law, Grid):
                x[group.columns[0]] = group.law.points(design.n, 0)[row]
            elif group in loadings:
                own, z = np.split(z, [loadings[group].shape[1]])
                mixed = np.einsum("ij,jt->it", loadings[group], from_normal(group.law, own))
                x |= dict(zip(used[group], mixed, strict=True))
        yield function.at(x, row + 1.0)


@lru_cache(maxsize=256)
@np.errstate(all="ignore")
def moment(design: Design, function: FunctionOfX, power: int) -> float:
    """The function's mean if `power` is 1, and its variance if that is 2. NaN if it isn't finite."""
    statistic: Callable[[Floats], Any] = np.mean if power == 1 else np.var
    columns, groups = set(function.columns.values()), _groups_in(design, function)
    grids = {group.columns[0]: group.law.points(design.n, 0) for group in groups if isinstance(group.law, Grid)}
    if len(grids) == len(groups):
        return float(statistic(function.at(grids, np.arange(1.0, design.n + 1))))
    if len(columns) == 1 and not function.timed and (margin := _margin(groups[0], min(columns), design.n)):
        rule = _rule(*margin, function, power)
        if rule is None:
            return np.nan
        return rule.mean if power == 1 else rule.variance
    estimates = [statistic(values) for values in _sobol_samples(design, function)]
    settled = np.std(estimates, ddof=1) / np.sqrt(_SCRAMBLES) <= _MAX_ERROR * np.mean(estimates)
    return float(np.mean(estimates)) if settled else np.nan


@np.errstate(all="ignore")
def distribution(design: Design, function: FunctionOfX) -> tuple[Floats, Floats]:
    """Values and their weights, which stand in for the distribution of a function of the regressors."""
    columns, groups = set(function.columns.values()), _groups_in(design, function)
    if isinstance(function, Combination) and all(group.law.kind == "normal" for group in groups):
        moments, slopes = design.moments(), np.array(function.coefficients[1:])
        mean = function.coefficients[0] + slopes @ moments.mean
        sd = np.linalg.norm(moments.spread(slopes[None]))
        z = np.linspace(-_NORMAL_REACH, _NORMAL_REACH, _NORMAL_POINTS)
        return mean + sd * z, np.exp(-z * z / 2)
    margin = _margin(groups[0], min(columns), design.n) if len(columns) == 1 else None
    if margin and (rule := _rule(*margin, function, 1)):
        return rule.values, rule.weights
    values = np.ravel(list(_sobol_samples(design, function)))
    return values, np.ones(len(values))
