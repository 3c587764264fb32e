"""A user's own process: `function(rng, n, **other_fields)` returns y, (y, x) or (y, x, mean)."""

import inspect
from functools import partial
from typing import Any

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Scope, Text
from mcsel.config.user_fields import CallsUser
from mcsel.core.arrays import power_of_two_within
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.streams import Stream
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes.process import LEAST_BLOCK, Process
from mcsel.processes.user_calls import Calls
from mcsel.processes.user_trials import tried_regressors

_MOST_BLOCK, _BLOCK_ROWS = 256, 2**16  # replications, and observations in all


class UserProcess(Process, CallsUser):
    truth: Text | None = None

    @classmethod
    def settable(cls, raw: dict[str, Any], scope: Scope) -> set[str]:
        bare = cls.read({key: raw[key] for key in ("kind", "function") if key in raw}, scope)
        with bare.function.opened() as function:
            parameters = list(inspect.signature(function).parameters.values())[2:]
        named = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        return ({"truth"} | named | set(raw)) - {"kind"}

    def describe(self) -> str:
        return "a user's function"

    def known(self) -> Truth:
        return Truth(label=self.truth)

    @property
    def is_quick(self) -> bool:
        return False

    def block(self, n: int) -> int:
        """Small, since the function may be slow, but large enough for the guards around it to cost little."""
        return power_of_two_within(min(max(_BLOCK_ROWS // n, LEAST_BLOCK), _MOST_BLOCK))

    def _calls(self, n: int) -> Calls:
        return Calls(self.function, self.model_extra or {}, n)

    def regressors(self, n: int) -> int:
        return tried_regressors(self._calls(n))

    def check(self, n: int, ahead: int) -> None:
        if ahead:
            raise InputError("a function of your own returns n observations and no more, so it can't have horizons")

    def draw(self, stream: Stream, n: int, ahead: int) -> Sample:
        assert isinstance(stream, NumpyStream)
        calls = self._calls(n)
        return calls.stacked(self.function.for_each(partial(stream.each, "user"), calls.one))
