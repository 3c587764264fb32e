"""Expectations over one regressor, which is given as a function of a standard normal z.

That one form covers bounded and heavy-tailed distributions alike. Panels are halved until the function is
resolved, which finds its jumps and kinks.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from mcsel.core.arrays import Floats
from mcsel.core.population import Quadrature

Function = Callable[[Floats], Floats]

_REACH = 30.0  # of z, beyond which lies a chance of 1e-197
_PANELS = 500
_OFFSET = 0.0123456789  # keeps the nodes off round numbers, where a formula may have a pole
_ORDER = 8
_PANEL_TOLERANCE = 1e-14
_TOLERANCE = 1e-7  # the share of an integral that may stay unresolved, or lie at the far ends
_MAX_HALVINGS = 45
_MAX_PANELS = 20_000
_HUGE = 1e150
_UNDEFINED = 1e-11  # the chance with which the function may fail


@dataclass(frozen=True)
class Rule:
    """A fine discrete stand-in for x's distribution, with a function's values on it."""

    z: Floats
    x: Floats
    weights: Floats
    values: Floats

    @property
    def mean(self) -> float:
        return float(np.sum(self.weights * self.values))

    @property
    def variance(self) -> float:
        return float(np.sum(self.weights * (self.values - self.mean) ** 2))

    def converges(self, terms: Floats) -> bool:
        """Whether a sum of non-negative terms owes nothing to the far ends, as it would if it were infinite."""
        ends = (self.z < self.z.min() + 1) | (self.z > self.z.max() - 1)
        return bool(np.isfinite(terms).all() and terms[ends].sum() <= _TOLERANCE * terms.sum())


def _lobatto() -> tuple[Floats, Floats]:
    """Nodes and weights on [0, 1]. The ends are among them, so no jump can hide beside one."""
    polynomial = legendre.Legendre.basis(_ORDER)
    nodes = np.array([-1.0, *polynomial.deriv().roots(), 1.0])
    return (nodes + 1) / 2, 1 / (_ORDER * (_ORDER + 1) * polynomial(nodes) ** 2)


@np.errstate(all="ignore")
def resolve(quantile: Function, function: Function, power: int) -> Rule | None:
    """A rule for function(quantile(z)). None if that isn't a number with a finite moment of this power."""
    nodes, node_weights = _lobatto()

    def panels(starts: Floats, width: float) -> Floats:
        """z, x, weights and values, each (panels, nodes). Where the function fails, the weight is 0."""
        z = starts[:, None] + width * nodes
        x = quantile(z)
        values = np.broadcast_to(function(x), z.shape)
        usable = (abs(values) < _HUGE) & (abs(x) < _HUGE)
        weights = width * node_weights * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        return np.array([z, x, np.where(usable, weights, 0.0), np.where(usable, values, 0.0)])

    def integrals(found: Floats) -> Floats:
        """Over each panel, of the function less its `centre`, and of that to the `power`."""
        _, _, weights, values = found
        return np.array([np.sum(weights * (values - centre) ** k, axis=1) for k in (1, power)])

    width = 2 * _REACH / _PANELS
    starts = np.arange(_PANELS) * width - _REACH + _OFFSET
    whole, kept = panels(starts, width), []
    _, _, weights, values = whole
    centre = values[_PANELS // 2, 0]
    sizes = np.array([[np.sum(weights * abs(values - centre) ** k)] for k in (1, power)])  # of the two integrals
    rounding = 1e-15 * abs(centre) * np.array([[1.0], [power * sizes[0, 0] ** (power - 1)]])
    for halvings in range(1, _MAX_HALVINGS + 1):
        width /= 2
        left, right = panels(starts, width), panels(starts + width, width)
        errors = abs(integrals(left) + integrals(right) - integrals(whole))
        rough = (errors > _PANEL_TOLERANCE * sizes + rounding).any(axis=0)
        if halvings == _MAX_HALVINGS or rough.sum() > _MAX_PANELS:
            if (errors.sum(axis=1, keepdims=True) > _TOLERANCE * sizes).any():
                return None
            rough[:] = False
        kept += [left[:, ~rough], right[:, ~rough]]
        if not rough.any():
            break
        starts = np.concatenate([starts[rough], starts[rough] + width])
        whole = np.concatenate([left[:, rough], right[:, rough]], axis=1)
    z, x, weights, values = np.concatenate(kept, axis=1).reshape(4, -1)
    usable = weights > 0
    rule = Rule(z[usable], x[usable], weights[usable], values[usable])
    defined = abs(rule.weights.sum() - 1) < _UNDEFINED
    return rule if defined and rule.converges(rule.weights * abs(rule.values) ** power) else None


@np.errstate(all="ignore")
def gauss(rule: Rule, degree: int) -> Quadrature | None:
    """Gauss's rule of degree + 1 nodes, with the function's projection on polynomials of that degree.

    The polynomials that are orthonormal under `rule` come from Lanczos's process. None if x lacks the moments.
    """
    centre = np.sum(rule.weights * rule.x)
    x, roots = rule.x - centre, np.sqrt(rule.weights)
    basis = np.empty((degree + 1, len(x)))
    basis[0] = roots
    for k in range(degree):
        vector = x * basis[k]
        for _ in range(2):  # twice is enough to stay orthogonal
            vector -= np.einsum("k,kt->t", np.einsum("kt,t->k", basis[: k + 1], vector), basis[: k + 1])
        basis[k + 1] = vector / np.sqrt(np.sum(vector**2))
    if not rule.converges(basis[-1] ** 2):
        return None
    jacobi = np.einsum("jt,kt->jk", basis * x, basis)
    if not rule.converges(abs(x) * basis[-1] ** 2):
        jacobi[-1, -1] = 0.0  # any value gives a rule that is exact to twice the degree
    nodes = np.linalg.eigvalsh(np.triu(np.tril(jacobi), -1))
    polynomials = np.ones((degree + 1, degree + 1))  # at the nodes, by their three-term recurrence
    for k in range(degree):
        earlier = jacobi[k, k - 1] * polynomials[k - 1] if k else 0.0
        polynomials[k + 1] = ((nodes - jacobi[k, k]) * polynomials[k] - earlier) / jacobi[k + 1, k]
    weights = 1 / np.sum(polynomials**2, axis=0)
    if not np.allclose((polynomials * weights) @ polynomials.T, np.eye(degree + 1), rtol=0, atol=_TOLERANCE):
        return None
    scaled = roots * (rule.values - rule.mean)
    coefficients = np.einsum("kt,t->k", basis, scaled)
    rest = np.sum((scaled - np.einsum("k,kt->t", coefficients, basis)) ** 2)
    return Quadrature(nodes + centre, weights, rule.mean + coefficients @ polynomials, float(rest))
