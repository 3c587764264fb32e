"""An ARIMA model as a value: its orders, its differences and its constant, and the terms that stand for them."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.terms import LAGS, Role, Term, Terms, lag_terms

MAX_DIFFERENCES = 2  # of each kind
MAX_LAG = 400  # with the seasonal factors multiplied in
CONSTANT = Term(Role.CONSTANT, 0)
_LABEL = re.compile(r"arima\(N,N,N\)(?:\(N,N,N\)\[N\])?(\+c)?".replace("N", r"(\d{1,3})"))


class Orders(NamedTuple):
    """Of the four factors of an ARMA model, in the order in which their parameters are held, and then the period."""

    p: int = 0
    q: int = 0
    seasonal_p: int = 0
    seasonal_q: int = 0
    period: int = 1

    @property
    def factors(self) -> tuple[int, int, int, int]:
        return self[:4]

    @property
    def size(self) -> int:
        return sum(self.factors)

    @property
    def longest(self) -> tuple[int, int]:
        """The longest AR lag and the longest MA lag."""
        return self.p + self.period * self.seasonal_p, self.q + self.period * self.seasonal_q

    def split(self, parameters: Floats) -> list[Floats]:
        """Views of each factor's, along the last axis."""
        return [parameters[..., first:last] for first, last in pairwise(accumulate(self.factors, initial=0))]


class Model(NamedTuple):
    orders: Orders
    d: int = 0
    seasonal_d: int = 0
    constant: bool = False  # whether the differenced series has a mean

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Model":
        """The period is 1 if no term is seasonal."""
        lags = {role: [term.number for term in terms if term.role == role] for role in Role}
        period = min(lags[Role.SAR] + lags[Role.SMA] + [lag for lag in lags[Role.DIFFERENCE] if lag > 1], default=1)
        p, q, seasonal_p, seasonal_q = (len(lags[role]) for role in LAGS)
        d = lags[Role.DIFFERENCE].count(1)
        return cls(Orders(p, q, seasonal_p, seasonal_q, period), d, len(lags[Role.DIFFERENCE]) - d, CONSTANT in terms)

    @classmethod
    def read(cls, label: str) -> "Model | None":
        if not (found := _LABEL.fullmatch(label)):
            return None
        p, d, q, seasonal_p, seasonal_d, seasonal_q, period = (int(text or 0) for text in found.groups()[:-1])
        if period < 2 and (seasonal_p or seasonal_d or seasonal_q):
            return None
        return cls(Orders(p, q, seasonal_p, seasonal_q, period or 1), d, seasonal_d, bool(found[8]))

    @property
    def differences(self) -> tuple[int, ...]:
        """The lag of each."""
        return (1,) * self.d + (self.orders.period,) * self.seasonal_d

    @property
    def terms(self) -> Terms:
        p, q, seasonal_p, seasonal_q, period = self.orders
        terms = list(lag_terms(p, q))
        terms += [Term(Role.SAR, period * (i + 1)) for i in range(seasonal_p)]
        terms += [Term(Role.SMA, period * (i + 1)) for i in range(seasonal_q)]
        if self.constant:
            terms.append(CONSTANT)
        terms += [Term(Role.DIFFERENCE, 1, i + 1) for i in range(self.d)]
        terms += [Term(Role.DIFFERENCE, period, i + 1) for i in range(self.seasonal_d)]
        return tuple(terms)

    @property
    def label(self) -> str:
        p, q, seasonal_p, seasonal_q, period = self.orders
        label = f"arima({p},{self.d},{q})"
        if seasonal_p or self.seasonal_d or seasonal_q:
            label += f"({seasonal_p},{self.seasonal_d},{seasonal_q})[{period}]"
        return f"{label}+c" if self.constant else label


def differenced(y: Floats, lags: Sequence[int]) -> Floats:
    for lag in lags:
        y = y[..., lag:] - y[..., :-lag]
    return y


def summed(y: Floats, lags: Sequence[int]) -> Floats:
    """The series that has these differences, and is zero before its start."""
    for lag in lags:
        y = y.copy()
        for season in range(lag):
            np.cumsum(y[..., season::lag], axis=-1, out=y[..., season::lag])
    return y


def multiplied(first: Floats, second: Floats, period: int = 1) -> Floats:
    """The coefficients of (1 + first1 B + ...)(1 + second1 B^period + ...) after the 1, along the last axis."""
    order = first.shape[-1]
    out = np.zeros((*first.shape[:-1], order + period * second.shape[-1]))
    out[..., :order] = first
    for i in range(second.shape[-1]):
        lag, weight = period * (i + 1), second[..., i, None]
        out[..., lag - 1 : lag] += weight
        out[..., lag : lag + order] += weight * first
    return out


def unit_roots(lags: Sequence[int]) -> Floats:
    """The lag polynomial of these differences, with its leading 1."""
    return differenced(np.eye(1, 2 * sum(lags) + 1, sum(lags))[0], lags)
