"""The criteria that a spec can name."""

from typing import Any

from mcsel.config.fields import keyword
from mcsel.config.section import look_up
from mcsel.criteria.built_in import BuiltIn
from mcsel.criteria.criterion import Criterion
from mcsel.criteria.cross_validation import CrossValidation, Holdout
from mcsel.criteria.custom import FormulaCriterion, UserCriterion
from mcsel.criteria.ebic import Ebic
from mcsel.criteria.oracles import Oracle, Validation
from mcsel.criteria.rules import DurbinWatson, Pacf, Sequential
from mcsel.criteria.scores import SCORES

CRITERIA: dict[str, type[Criterion]] = {
    "ebic": Ebic,
    "cv": CrossValidation,
    "holdout": Holdout,
    "validation": Validation,
    "oracle": Oracle,
    "pacf": Pacf,
    "sequential": Sequential,
    "durbin_watson": DurbinWatson,
}
CUSTOM: dict[str, type[Criterion]] = {"formula": FormulaCriterion, "function": UserCriterion}


def built_in() -> dict[str, type[Criterion]]:
    return {**dict.fromkeys(SCORES, BuiltIn), **CRITERIA}


def criterion_for(entry: dict[str, Any]) -> type[Criterion]:
    custom = [CUSTOM[keyword(key)] for key in entry if keyword(key) in CUSTOM]
    return custom[0] if custom else look_up(built_in(), entry, "name")
