"""Fitting an object in the manner of scikit-learn, and reading its model."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from mcsel.core.arrays import Bools, Floats

Predict = Callable[[Floats], Floats]

_POINTS_AT_ONCE = 256
_NEGLIGIBLE = 1e-12  # of the predictions' size
_CURVATURE = 1e-6  # of their range: beyond this they aren't linear


def _prepared(estimator: Any, rng: np.random.Generator, fields: dict[str, Any]) -> Any:
    """A copy with the fields set, and with every `random_state`, at any depth, drawn for this replication."""
    if isinstance(estimator, type):
        estimator, fields = estimator(**fields), {}
    if hasattr(estimator, "__sklearn_clone__"):
        own = estimator.__sklearn_clone__().set_params(**fields)
        seeds = sorted(name for name in own.get_params() if name.split("__")[-1] == "random_state")
        return own.set_params(**{name: int(rng.integers(2**32)) for name in seeds})
    own = deepcopy(estimator)
    for name, value in fields.items():
        setattr(own, name, value)
    if hasattr(own, "random_state"):
        own.random_state = int(rng.integers(2**32))
    return own


def _agree(linear: Floats, predicted: Floats) -> bool:
    allowed = _CURVATURE * np.ptp(predicted) + 1e3 * _NEGLIGIBLE * abs(predicted).max()
    return bool(abs(linear - predicted).max() <= allowed)


def _from_predictions(predict: Predict, x: Floats) -> Floats:
    """The coefficients of a pipeline or a grid search, on the scale of x: one step along each regressor."""
    centre = x.mean(axis=0)
    steps = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
    level = np.ravel(predict(centre[None]))[0]
    changes = []
    for first in range(0, len(centre), _POINTS_AT_ONCE):
        moves = np.eye(min(_POINTS_AT_ONCE, len(centre) - first), len(centre), first) * steps
        changes.append(np.ravel(predict(centre + moves)) - level)
    change, predicted = np.concatenate(changes), np.ravel(predict(x))
    size = abs(predicted).max()
    slopes = np.where(abs(change) > _NEGLIGIBLE * size, change / steps, 0.0)
    if not _agree(level + (x - centre) @ slopes, predicted):
        raise TypeError("the estimator's predictions aren't linear in x, and it has no get_support()")
    return np.append(level - centre @ slopes, slopes)


def _describes_predictions(predict: Predict, coefficients: Floats, x: Floats) -> bool:
    """It may not: partial least squares has the intercept of a centred x, and a GLM of another family a link."""
    if len(coefficients) != 1 + x.shape[1]:
        return False
    return _agree(coefficients[0] + x @ coefficients[1:], np.ravel(predict(x)))


def _linear_predictor(fitted: Any, family: str) -> Predict | None:
    if family == "binomial":
        return getattr(fitted, "decision_function", None)
    predict = getattr(fitted, "predict", None)
    if predict and family == "poisson":
        return lambda x: np.log(predict(x))
    return predict


def run_estimator(
    estimator: Any, family: str, x: Floats, y: Floats, rng: np.random.Generator, /, **fields: Any
) -> Floats | Bools:
    fitted = _prepared(estimator, rng, fields)
    fitted.fit(x, y)
    predict = _linear_predictor(fitted, family)
    if hasattr(fitted, "coef_"):
        coefficients = np.append(getattr(fitted, "intercept_", 0.0), fitted.coef_).astype(float)
        if not hasattr(fitted, "predict") or (predict and _describes_predictions(predict, coefficients, x)):
            return coefficients
    if hasattr(fitted, "get_support"):
        return np.asarray(fitted.get_support())
    if predict:
        return _from_predictions(predict, x)
    if family == "binomial":
        raise TypeError(
            "for a binary outcome the estimator needs get_support(), or the log odds as decision_function()"
        )
    raise TypeError("once fitted, the estimator has none of coef_, get_support() and predict()")
