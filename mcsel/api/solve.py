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
from mcsel.config.method import written_options
from mcsel.config.section import Section, as_arguments
from mcsel.core.workers import available_cpus
from mcsel.criteria.table import built_in, criterion_for
from mcsel.engine.clock import working_time
from mcsel.engine.runs import tallies
from mcsel.engine.sample_size import Look, search
from mcsel.measures.selection import Selection
from mcsel.study.cell import Cell, title
from mcsel.study.grid import CellAt, cells_at_any_n
from mcsel.study.loading import Study, load_study
from mcsel.study.outline import MAX_N, Outline
from mcsel.study.pipeline import summarise

log = logging.getLogger("mcsel")

_SLOW_SECONDS = 100  # on one core, for all the replications at one n
_ALONE_SECONDS = 4
_FEWEST, _MOST = 5000, 20_000  # of the spec's replications at each n
_LEAST_MISSES = 50  # expected at the target, which may take more replications than that
_LATEST_START = 2000  # the largest n at which the search may begin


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


def _label(study: Study, name: str) -> str:
    """One of the spec's, or a built-in criterion for its candidates."""
    if not study.cells[0].selectors:
        raise InputError("solve needs a spec with candidates or selectors")
    known = [*study.cells[0].labels.tolist(), *(built_in() if study.outline.candidates else ())]
    for label in known:
        if label.lower() == name.lower():
            return str(label)
    raise InputError(f"there is no criterion {name!r}; {suggestion(name, known)}")


def _with_only(study: Study, label: str) -> Outline:
    """Without the other methods, which may not work at every n at which this one does."""
    outline, first = study.outline, study.cells[0]
    kept: dict[str, Any] = dict.fromkeys(("criteria", "selectors", "estimators", "tests", "keep", "baseline"))
    if label not in first.labels:
        kept["criteria"] = [label]
    elif (place := first.place_of(label)) < len(first.criteria):
        options = written_options(outline.criteria, criterion_for)[place]
        # A value that is itself a list must not expand again.
        kept["criteria"] = [
            {key: [value] if isinstance(value, list | tuple) else value for key, value in options.items()}
        ]
    else:
        kept["selectors"] = {key: entry for key, entry in outline.selectors.items() if str(key) == label}
    return outline.model_copy(update=kept | {"horizons": ()})


def _success_only(cell_at: CellAt, n: int) -> Cell:
    return replace(cell_at(n), asked=frozenset(), only=(Selection(),))


def _has_room(cell: Cell) -> bool:
    """Whether a model is true, and the largest listed one, or else the true one, leaves degrees of freedom."""
    entrant = cell.entrants[0]
    if entrant.judge.target is None:
        return False
    largest = entrant.judge.target.sum() + 1 if entrant.offer.listed is None else entrant.offer.grid.m.max()
    return bool(entrant.selector.candidates.fitted(cell.n) > largest + 2)


def _sizes(cell_at: CellAt, max_n: int) -> tuple[int, int]:
    """From the first n at which every candidate has a score and one is true, to the last that the data allow."""

    def roomy(n: int) -> bool:
        with suppress(InputError):
            return _has_room(cell_at(n))
        return False

    def too_large(n: int) -> bool:
        try:
            cell_at(n)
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


def _look(cell_at: CellAt, workers: Callable[[], int | None], n: int, replications: int) -> Look:
    try:
        cell = cell_at(n)
    except InputError as error:
        raise InputError(f"solve needs a spec that holds at every n, but at n = {n}: {error}") from None
    if cell.true_model is None:
        raise InputError(f"no candidate is the true model at {title(cell.columns)}, so there is no success rate")
    row = dict(summarise(cell, tallies([cell], replications, workers())[0]))["success"]
    log.info("%s: %.3f", title(cell.columns), row["success_rate"][0])
    return Look(n, replications, float(row["success_rate"][0]), float(row["underfit_rate"][0]))


def _has_own_code(cell: Cell) -> bool:
    return any(hasattr(part, "function") or hasattr(part, "formula") for part in (cell.dgp, *cell.selectors[0].parts()))


def _can_be_spared(cell_at: CellAt, smallest: int, replications: int, n: int) -> bool:
    """Once a rate has settled, only a formula in n or a user's code can unsettle it."""
    cell, half = cell_at(n), cell_at(max(n // 2, smallest))
    varies = _has_own_code(cell) or cell.description | {"n": None} != half.description | {"n": None}
    return not varies or cell.cost * replications > _SLOW_SECONDS


@heeded()
def solve(
    spec: Spec, criterion: str, success: float, *,
    max_n: int = 100_000, replications: int | None = None, seed: int | None = None, workers: int | None = None,
) -> Solution:  # fmt: skip
    """The n from which a criterion's success rate is at least `success`, or the finding that there is none."""
    asked = _Request.of_arguments(criterion=criterion, success=success, max_n=max_n)
    study = load_study(spec, replications=replications, seed=seed)
    label = _label(study, asked.criterion)
    cells = [cache(partial(_success_only, own)) for own in cells_at_any_n(_with_only(study, label), study.folder)]
    if label not in study.cells[0].labels:
        with as_arguments():  # a built-in criterion may not suit the candidates
            cells[0](study.cells[0].n)
    if not any(cell.true_model for cell in study.cells):
        raise InputError("no candidate is the true model, so there is no success rate")
    count = study.outline.replications
    if not replications:
        count = max(min(count, _MOST), _FEWEST, ceil(_LEAST_MISSES / (1 - asked.success)))

    sizes = [_sizes(cell_at, asked.max_n) for cell_at in cells]
    answers, workers_now = [], partial(_workers, workers, working_time())
    for cell_at, (smallest, largest) in zip(cells, sizes, strict=True):
        look = cache(partial(_look, cell_at, workers_now))
        can_be_spared = partial(_can_be_spared, cell_at, smallest, count)
        answer = search(look, smallest, largest, asked.success, count, can_be_spared)
        columns = {key: value for key, value in cell_at(smallest).columns.items() if key != "n"}
        answers.append({"cell": columns, **asdict(answer)})
    return Solution(label, asked.success, count, answers)
