"""Compiling a study's kernels before its work begins, on several cores.

Only running a method shows which kernels it needs. So this process runs one replication of the whole study, and if
that has to compile, spare processes run one of each method, from the last to the first. They share nothing but the
kernels' cache, so a spare process that fails or comes too late costs only time. They are killed wherever they are,
so they never load or call a user's code, which may be writing a file.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from mcsel.config.fingerprint import fingerprint
from mcsel.core.workers import available_cpus, in_background
from mcsel.engine.task import Done, Piece, Task, work
from mcsel.numerics.kernels.compile import before_compiling
from mcsel.study.cell import Cell

_MOST_SPARES = 3  # any more would mostly compile the same kernels


def _rehearse(cell: Cell) -> None:
    for result in work(Task([Piece(0, cell, (0, 1))], 0.0, fingerprint())):
        if isinstance(result, Done):
            for tally in result.nodes.values():
                _ = tally + tally  # merging has kernels of its own


def _shape(cell: Cell) -> tuple[object, ...]:
    """Cells of one shape need much the same kernels."""
    searches = (type(selector.candidates) for selector in cell.selectors)
    return type(cell.dgp), cell.truth.errors.white, cell.truth.likelihood, *searches


def _single_methods(cell: Cell) -> Iterator[Cell]:
    """The cell with each of its methods alone, in the order in which a replication reaches them."""
    bare = replace(cell, selectors=(), criteria=(), estimators=(), tests=(), baseline=None)
    for selector in cell.selectors:
        yield replace(bare, selectors=(selector,))
    for estimator in cell.estimators:
        if estimator.after is None:
            yield replace(bare, estimators=(estimator,))
    for test in cell.tests:
        yield replace(bare, tests=(test,))


def _calls_user(cell: Cell) -> bool:
    return any(hasattr(part, "function") for section in (cell.dgp, *cell.selectors) for part in section.parts())


def warm_up(cells: Sequence[Cell], workers: int | None) -> None:
    """With at most `workers` processes, or one for each CPU."""
    shapes = list({_shape(cell): cell for cell in cells}.values())

    @cache
    def start_spares() -> None:
        singles = [single for cell in shapes for single in _single_methods(cell)]
        backwards = [cell for cell in singles[:0:-1] if not _calls_user(cell)]  # this process is at the first already
        spares = min((workers or available_cpus()) - 1, len(backwards), _MOST_SPARES)
        for spare in range(spares):
            stack.enter_context(in_background(_rehearse, backwards[spare::spares]))

    with ExitStack() as stack, before_compiling(start_spares):
        for cell in shapes:
            _rehearse(cell)
