"""The sample size that a success rate takes."""

import logging
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from math import ceil
from typing import Annotated, Any

from pydantic import Field

from mcsel.api.studies import Spec
from mcsel.config.exceptions import InputError, KeyedError, suggestion
from mcsel.config.fields import Integer, Number, Text
from mcsel.config.interrupts import heeded
from mcsel.config.section import Section, as_arguments
from mcsel.core.workers import available_cpus
from mcsel.criteria.table import built_in
from mcsel.engine.clock import working_time
from mcsel.engine.runs import tallies
from mcsel.engine.sample_size import Look, search
from mcsel.measures.selection import Selection
from mcsel.study.cell import Cell, title
from mcsel.study.loading import Study, load_study, varied
from mcsel.study.outline import MAX_N
from mcsel.study.pipeline import summarise

log = logging.getLogger("mcsel")

_SLOW_SECONDS = 100  # on one core, for all the replications at one n
_ALONE_SECONDS = 4
_FEWEST, _MOST = 5000, 20_000  # of the spec's replications at each n
_LEAST_MISSES = 50  # expected at the target, which may take more replications than that
_LATEST_START = 2000  # the largest n at which the search may begin

Cells = Callable[[int], tuple[Cell, ...]]  # the study's cells at any n


class _Request(Section):
    criterion: Text
    success: Annotated[Number, Field(gt=0, le=0.9999)]
    max_n: Annotated[Integer, Field(ge=4, le=MAX_N)]


@dataclass(frozen=True)
class Solution:
    """One answer for each scenario and sweep point."""

    criterion: str
    success: float
    replications: int
    answers: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._sentence(answer) for answer in self.answers)

    def _sentence(self, answer: dict[str, Any]) -> str:
        n, goal = f"{answer['n']:,}", f"{self.success:g}"
        rate = f"{answer['success']:.3f} (Monte Carlo error {answer['mcse'] or 0:.3f})"
        low, high = (f"{answer[end]:,}" if answer[end] else "unknown" for end in ("n_low", "n_high"))
        holds = f"and stays at {goal} or more up to n = {answer['largest_tried']:,}, the largest tried"
        text = {
            "reached": f"reaches {goal} at n = {n} (95% interval {low} to {high}), {holds}",
            "reached_at_smallest": f"has success {rate} already at n = {n}, the smallest at which every "
            f"candidate can be fitted, {holds}",
            "levels_off": f"levels off at {rate} and never reaches {goal} for good: by n = {n} only overfitting is "
            "left, and it isn't falling",
            "not_reached": f"has not reached {goal} for good by n = {n}, the largest allowed, where its "
            f"success is {rate}",
        }[answer["finding"]]
        where = f"{title(answer['cell'])}: " if answer["cell"] else ""
        return f"{where}{self.criterion} {text}."


def _with_only(study: Study, name: str) -> tuple[Study, str]:
    """The study without its other parts; a built-in criterion need not be in the spec."""
    if not study.cells[0].selectors:
        raise InputError("solve needs a spec with candidates or selectors")
    labels = {label.lower(): label for label in study.cells[0].labels}
    known = [*labels.values(), *(built_in() if study.outline.candidates else ())]
    if name.lower() not in map(str.lower, known):
        raise InputError(f"there is no criterion {name!r}; {suggestion(name, known)}")
    criteria = study.outline.criteria if name.lower() in labels else [name]
    dropped: dict[str, Any] = {"estimators": None, "tests": None, "horizons": (), "keep": None, "baseline": None}
    with as_arguments():
        return varied(study, criteria=criteria, **dropped), labels.get(name.lower(), name.lower())


def _alone(cell: Cell, label: str) -> Cell:
    return replace(cell, selectors=(cell.selectors[cell.place_of(label)],), asked=frozenset(), only=(Selection(),))


def _has_room(cell: Cell) -> bool:
    """Whether a model is true, and the largest listed one, or else the true one, leaves degrees of freedom."""
    entrant = cell.entrants[0]
    if entrant.judge.target is None:
        return False
    largest = entrant.judge.target.sum() + 1 if entrant.offer.listed is None else entrant.offer.grid.m.max()
    return bool(entrant.selector.candidates.fitted(cell.n) > largest + 2)


def _sizes(cells: Cells, max_n: int) -> tuple[int, int]:
    """From the first n at which every candidate has a score and one is true, to the last that the data allow."""

    def roomy(n: int) -> bool:
        with suppress(InputError):
            return all(map(_has_room, cells(n)))
        return False

    def too_large(n: int) -> bool:
        try:
            cells(n)
        except KeyedError as error:
            return error.path[-1:] in (("file",), ("n",), ("sigma",))  # a design file's rows, size, or rounding
        return False

    latest = min(max_n, _LATEST_START)
    smallest = next(filter(roomy, range(4, latest + 1)), None)
    if smallest is None:
        raise InputError(f"at no n up to {latest:,} does every cell have a true candidate and room to fit them all")
    if not too_large(max_n):
        return smallest, max_n
    sizes = range(smallest, max_n + 1)
    return smallest, sizes[bisect(sizes, False, key=too_large) - 1]


def _workers(asked: int | None, began: float) -> int | None:
    """No one n may take long enough to be worth starting workers for, though all of them together do."""
    if asked is None and working_time() > began + _ALONE_SECONDS:
        return available_cpus()
    return asked


def _look(cells: Cells, index: int, workers: Callable[[], int | None], n: int, replications: int) -> Look:
    try:
        cell = cells(n)[index]
    except InputError as error:
        raise InputError(f"solve needs a spec that holds at every n, but at n = {n}: {error}") from None
    if cell.true_model is None:
        raise InputError(f"no candidate is the true model at {title(cell.columns)}, so there is no success rate")
    row = dict(summarise(cell, tallies([cell], replications, workers())[0]))["success"]
    log.info("%s: %.3f", title(cell.columns), row["success_rate"][0])
    return Look(n, replications, float(row["success_rate"][0]), float(row["underfit_rate"][0]))


def _has_own_code(cell: Cell) -> bool:
    selector = getattr(cell.selectors[0], "stability", cell.selectors[0])
    parts = cell.dgp, selector, getattr(selector, "criterion", None), getattr(selector, "average", None)
    return any(hasattr(part, "function") or hasattr(part, "formula") for part in parts)


def _can_be_spared(cells: Cells, index: int, smallest: int, replications: int, n: int) -> bool:
    """Once a rate has settled, only a formula in n or a user's code can unsettle it."""
    cell, half = cells(n)[index], cells(max(n // 2, smallest))[index]
    varies = _has_own_code(cell) or cell.description | {"n": None} != half.description | {"n": None}
    return not varies or cell.cost * replications > _SLOW_SECONDS


@heeded()
def solve(
    spec: Spec, criterion: str, success: float, *,
    max_n: int = 100_000, replications: int | None = None, seed: int | None = None, workers: int | None = None,
) -> Solution:  # fmt: skip
    """The n from which a criterion's success rate is at least `success`, or the finding that there is none."""
    asked = _Request.of_arguments(criterion=criterion, success=success, max_n=max_n)
    study, label = _with_only(load_study(spec, replications=replications, seed=seed), asked.criterion)
    if not any(cell.true_model for cell in study.cells):
        raise InputError("no candidate is the true model, so there is no success rate")
    count = study.outline.replications
    if not replications:
        count = max(min(count, _MOST), _FEWEST, ceil(_LEAST_MISSES / (1 - asked.success)))

    @cache
    def cells(n: int) -> tuple[Cell, ...]:
        return tuple(_alone(cell, label) for cell in varied(study, n=(n,)).cells)

    smallest, largest = _sizes(cells, asked.max_n)
    answers, workers_now = [], partial(_workers, workers, working_time())
    for index, cell in enumerate(cells(smallest)):
        look = cache(partial(_look, cells, index, workers_now))
        can_be_spared = partial(_can_be_spared, cells, index, smallest, count)
        answer = search(look, smallest, largest, asked.success, count, can_be_spared)
        columns = {key: value for key, value in cell.columns.items() if key != "n"}
        answers.append({"cell": columns, **asdict(answer)})
    return Solution(label, asked.success, count, answers)
