"""The further fields that a spec passes to a user's function."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from pydantic import ConfigDict, ValidationInfo, model_validator

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Scope, scope_of
from mcsel.config.section import Section
from mcsel.config.user_code import Function


def _resolved(value: Any, scope: Scope) -> Any:
    """Formulas become numbers; any other text is the function's own business."""
    value = scope.expand(value)
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, list | tuple):
        return [_resolved(item, scope) for item in value]
    if isinstance(value, Mapping):
        return {key: _resolved(item, scope) for key, item in value.items()}
    with suppress(InputError):
        return scope.number(value) if isinstance(value, str) else value
    return value


class CallsUser(Section):
    """Whatever fields it doesn't know are its function's."""

    model_config = ConfigDict(extra="allow")

    function: Function

    @model_validator(mode="before")
    @classmethod
    def _formulas(cls, raw: Any, info: ValidationInfo) -> Any:
        fields = cls.tidy(raw).items()
        return {key: value if key in cls.model_fields else _resolved(value, scope_of(info)) for key, value in fields}


def own_copy(fields: dict[str, Any]) -> dict[str, Any]:
    """For one call, which may change the lists that it is given."""
    own = fields.copy()
    for key, value in fields.items():
        if isinstance(value, list | dict):
            own[key] = deepcopy(value)
    return own
