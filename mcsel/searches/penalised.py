"""The lasso, the elastic net, ridge regression, SCAD and MCP, as candidates."""

from abc import abstractmethod
from math import inf
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from mcsel.config.exceptions import InputError, KeyedError
from mcsel.config.fields import Flag, Integer, Number, Numbers, Probability
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.numerics.penalised import Grid, Method
from mcsel.numerics.penalised_glm import GlmPenalty
from mcsel.numerics.penalties import Penalty
from mcsel.searches.penalised_path import PenalisedPath
from mcsel.searches.regressors import RegressorSearch

MAX_LAMBDAS = 1000
MAX_BLENDS = 21
MAX_ADAPTIVE = 10

_LAMBDAS, _TALL_RATIO, _WIDE_RATIO = 100, 1e-4, 1e-2  # glmnet's
_DESCENT_OVER_LASSO = 10  # in time
_GLM_NANOSECONDS = 600  # for each value of x


class PenalisedSearch(RegressorSearch):
    lambda_: Annotated[Numbers, Field(min_length=1, max_length=MAX_LAMBDAS)] | None = Field(None, alias="lambda")
    lambdas: Annotated[Integer, Field(ge=2, le=MAX_LAMBDAS)] = _LAMBDAS
    lambda_min_ratio: Probability | None = None
    adaptive: Annotated[Number, Field(ge=0, le=MAX_ADAPTIVE)] = 0.0

    @model_validator(mode="after")
    def _one_grid(self) -> Self:
        if self.lambda_ is not None and min(self.lambda_) < 0:
            raise KeyedError(f"a penalty can't be negative, as {min(self.lambda_):g} is", "lambda")
        if self.lambda_ is not None and (self.lambdas != _LAMBDAS or self.lambda_min_ratio is not None):
            raise KeyedError("this lists the whole grid, so lambdas and lambda_min_ratio don't apply", "lambda")
        return self

    @model_serializer(mode="wrap")
    def _as_a_spec_has_it(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key.removesuffix("_"): value for key, value in dump(self).items()}

    @abstractmethod
    def method(self, always: tuple[int, ...]) -> Method: ...

    def _penalty(self, always: tuple[int, ...], l1_ratio: float, knee: float = inf, gamma: float = inf) -> Penalty:
        kind = Penalty if self.likelihood == GAUSSIAN else GlmPenalty
        return kind(l1_ratio, knee, gamma, self.adaptive, always, self.likelihood)

    @property
    def _models(self) -> str:
        return "regressions" if self.likelihood == GAUSSIAN else f"{self.likelihood.model} regressions"

    def grid(self, n: int, regressors: int) -> Grid:
        if self.lambda_ is not None:
            return Grid(tuple(sorted(set(self.lambda_), reverse=True)))
        usual = _WIDE_RATIO if n < regressors else _TALL_RATIO
        return Grid(count=self.lambdas, ratio=self.lambda_min_ratio or usual)

    def offer(self, regressors: int) -> Offer:
        offer = self.regressors(regressors)
        if not offer.free:
            raise InputError(f"{self.kind} needs a regressor to penalise")
        return offer

    def path(self, sample: Sample, offer: Offer) -> Path:
        always = tuple(term.number for term in offer.terms[: offer.forced])
        return PenalisedPath(sample, offer, self.method(always), self.grid(sample.n, len(offer.terms)))

    def check(self, n: int, offer: Offer) -> None:
        if n < 2 or n <= offer.forced + offer.constant:
            raise InputError(f"{n} observations leave nothing for the penalised regressors to explain")

    def traits(self) -> set[str]:
        """Though least squares is penalised, Cp, adjusted R^2 and leave-one-out errors keep their meaning."""
        return {"least_squares"} if self.likelihood == GAUSSIAN else set()

    def cost(self, n: int, offer: Offer) -> float:
        """With ten folds."""
        p, method = len(offer.terms), self.method(())
        if self.likelihood != GAUSSIAN:
            return (4e5 + _GLM_NANOSECONDS * n * min(p, 2 * n)) * len(method.relax)
        lasso = 1e5 + 4 * n * p * min(n, p) ** 0.75
        return lasso * (len(method.relax) if method.penalty.linear else _DESCENT_OVER_LASSO)

    def values(self, n: int, offer: Offer) -> int:
        p, method = len(offer.terms), self.method(())
        kept = min(p, 2 * n) if method.penalty.l1_ratio == 1 else p
        return (kept + 16) * len(self.grid(n, p)) * len(method.relax)


class RidgeSearch(PenalisedSearch):
    def method(self, always: tuple[int, ...]) -> Method:
        return Method(self._penalty(always, 0.0), self.intercept)

    def describe(self) -> tuple[str, str]:
        return self._models, f"{'adaptive ' if self.adaptive else ''}ridge regression"


class LassoSearch(PenalisedSearch):
    l1_ratio: Annotated[Number, Field(ge=0, le=1)] = 1.0
    relax: Annotated[Numbers, Field(min_length=1, max_length=MAX_BLENDS)] = (1.0,)
    refit: Flag = False
    max_terms: Annotated[Integer, Field(ge=0)] | None = None

    @property
    def relaxed(self) -> bool:
        return set(self.relax) != {1.0}

    @model_validator(mode="after")
    def _blends(self) -> Self:
        if min(self.relax) < 0 or max(self.relax) > 1:
            raise KeyedError("each value is the penalised fit's share in a blend, so from 0 to 1", "relax")
        if self.relaxed and self.refit:
            raise KeyedError("give either relax or refit", "refit")
        if self.l1_ratio == 0 and (self.relaxed or self.refit or self.max_terms is not None):
            raise KeyedError("at 0 no regressor is left out, so relax, refit and max_terms don't apply", "l1_ratio")
        return self

    def penalty(self, always: tuple[int, ...]) -> Penalty:
        return self._penalty(always, self.l1_ratio)

    def method(self, always: tuple[int, ...]) -> Method:
        blends = tuple(sorted(set(self.relax), reverse=True))
        return Method(self.penalty(always), self.intercept, blends, self.max_terms, self.refit)

    def _name(self) -> str:
        return "lasso" if self.l1_ratio == 1 else "elastic net"

    def describe(self) -> tuple[str, str]:
        name = f"the {'relaxed ' if self.relaxed else ''}{'adaptive ' if self.adaptive else ''}{self._name()}"
        plain = "least squares" if self.likelihood == GAUSSIAN else "maximum likelihood"
        return self._models, f"{name} (and the chosen one again by {plain})" if self.refit else name


class _ConcaveSearch(LassoSearch):
    l1_ratio: Annotated[Number, Field(gt=0, le=1)] = 1.0
    gamma: Number

    knee: ClassVar[float]

    def penalty(self, always: tuple[int, ...]) -> Penalty:
        return self._penalty(always, self.l1_ratio, self.knee, self.gamma)

    def _name(self) -> str:
        return f"{self.kind.upper()} penalty"


class ScadSearch(_ConcaveSearch):
    gamma: Annotated[Number, Field(gt=2)] = 3.7

    knee = 1.0


class McpSearch(_ConcaveSearch):
    gamma: Annotated[Number, Field(gt=1)] = 3.0

    knee = 0.0
