"""Answers that need no simulation."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Integer, Probability, Span, span
from mcsel.config.section import Section


class _Comparison(Section):
    n: Annotated[Span, span(2, 10**9, ordered=False)]
    m: Annotated[Integer, Field(ge=1)]
    drop: Annotated[Integer, Field(ge=1)]


def thresholds(n: int | str | Sequence[int], m: int, drop: int = 1) -> list[dict[str, Any]]:
    """For each n and criterion, the F ratio below which `drop` of m coefficients are dropped, and its level."""
    from mcsel.criteria.scores import SCORES
    from mcsel.criteria.theory import level, threshold

    asked = _Comparison.of_arguments(n=n.split(",") if isinstance(n, str) else n, m=m, drop=drop)
    if asked.drop > asked.m or min(asked.n) <= asked.m:
        raise InputError("drop can't exceed m" if asked.drop > asked.m else "every n must exceed m")
    rows = []
    for size in asked.n:
        for name in (name for name, score in SCORES.items() if score.from_rss):
            f = threshold(SCORES[name].function, size, asked.m, asked.drop)
            found = {"f": f, "level": level(f, size, asked.m, asked.drop)} if f == f else {"f": None, "level": None}
            rows.append({"n": size, "criterion": name, **found})
    return rows


class _Design(Section):
    n: Annotated[Integer, Field(le=10_000_000)]
    regressors: Annotated[Integer, Field(ge=0)]
    alpha: Probability


def dw_bounds(n: int, regressors: int, alpha: float = 0.05) -> dict[str, float]:
    """Durbin and Watson's dL and dU. `regressors` leaves out the intercept."""
    from mcsel.numerics.durbin_watson import bounds

    asked = _Design.of_arguments(n=n, regressors=regressors, alpha=alpha)
    if asked.n < asked.regressors + 3:
        raise InputError(f"too few observations: these bounds need n of at least {asked.regressors + 3}")
    lower, upper = bounds(asked.n, asked.regressors + 1, asked.alpha, True, False)
    return {"lower": lower, "upper": upper}
