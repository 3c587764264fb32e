"""The subset of least rss of each size, by branch and bound, for any number of regressors."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from mcsel.core.arrays import NOTHING, Bools, Floats, Ints
from mcsel.numerics import greedy
from mcsel.numerics.kernels import branch_and_bound as kernels
from mcsel.numerics.kernels.lanes import WIDTH, arena
from mcsel.numerics.reduced import Reduced, Tableau

Score = Callable[[Floats, slice], Floats]
"""From an rss for each size from 0, of these replications, to scores, which are monotone in the rss."""

Finalists = dict[tuple[int, ...], float]  # the subsets that may be the best of their size, with their rss

Advance = Callable[..., None]  # a kernel that has its data, and waits for the arguments that both kernels take

_FIRST_BUDGET, _LAST_BUDGET = 2e6, 5e7  # the kernels' work between pauses; a unit takes a nanosecond or two
_SLACK = 1e-9  # subsets within this share of the best rss are refitted, and the rule for ties then decides
_MOST_SLACK = 1e-4  # cross products aren't used if they may be further out than this
_TIE = 1e-12
_SAME_ANGLE = 1e-8
_TINY = np.finfo(float).tiny
_HALVINGS = 20
_FORESEEING = 0.5  # seconds, after which no further replication is sampled
_NONE = -1.0  # the ceiling of a size that is not sought


@dataclass(frozen=True)
class Subsets:
    included: Bools  # (replications, sizes from 0, regressors)
    slopes: Floats  # likewise
    rss: Floats  # NaN for a size that has no model, or can't win


def _ceilings(rss: Floats, exact: Floats, score: Score | None, rows: slice) -> Floats:
    """For each size, the rss over which a subset is of no interest, given subsets with these."""
    low = np.broadcast_to(exact[:, None] + _TINY, rss.shape)
    high = np.maximum(rss, low)
    if score is not None:
        best = np.fmin.reduce(score(np.where(rss <= low, 0.0, rss), rows), axis=1)[:, None]
        low = np.where(score(low, rows) > score(high, rows), high, low)  # a score that falls gives no ceiling
        for _ in range(_HALVINGS):
            middle = np.sqrt(low) * np.sqrt(high)
            wins = score(middle, rows) <= best
            low, high = np.where(wins, middle, low), np.where(wins, high, middle)
    fits_exactly = rss <= exact[:, None]
    past_exact = fits_exactly.cumsum(axis=1) > fits_exactly
    return np.where(np.isnan(rss) | past_exact, _NONE, high)


def _distinct(x: Floats, floor: Floats) -> Bools:
    """The columns that are neither constant nor a multiple of an earlier one. The others can at best tie."""
    lengths = np.linalg.norm(x, axis=1)
    distinct = lengths > floor
    # Multiples lie at one angle to any direction, so they are neighbours once sorted by it.
    direction = np.sin(np.arange(1.0, x.shape[1] + 1) ** 2)
    angles = np.where(distinct, abs(x @ direction) / np.maximum(lengths, _TINY), np.nan)
    order = np.argsort(angles)
    for place in np.flatnonzero(np.diff(angles[order]) < _SAME_ANGLE).tolist():
        first, second = sorted(order[place : place + 2])
        outside = x[second] - x[first] * (x[first] @ x[second] / lengths[first] ** 2)
        if np.linalg.norm(outside) <= floor[second]:
            distinct[second], order[place + 1] = False, first
    return distinct


def _levels(count: int, pivot: int) -> tuple[Ints, Floats]:
    """The kernels' `stack` and `sums`, at the root."""
    stack, sums = np.zeros((count, kernels.DROPPED + 1), np.int64), np.zeros((count, kernels.WEIGHT + 1))
    stack[0, kernels.PIVOT], sums[0, kernels.WEIGHT] = pivot, 1.0
    return stack, sums


def _elimination(factor: Floats, floor: Floats, exact: float) -> tuple[Advance, float] | None:
    """The faster kernel, set up, and the slack that covers its rounding; None if the data don't suit it."""
    p = len(floor)
    if len(factor) <= p or (abs(np.diagonal(factor)[:p]) <= floor).any() or factor[p, p] ** 2 <= exact:
        return None
    lengths = np.linalg.norm(factor[:, :p], axis=0)
    x, y = factor[:p, :p] / lengths, factor[:p, p]
    inverse, full, total = np.linalg.inv(x), factor[p, p] ** 2, factor[:, p] @ factor[:, p]
    inflation = np.einsum("ij,ij->i", inverse, inverse)
    slack = _SLACK + 1e-14 * inflation.sum() * total / full
    if not slack <= _MOST_SLACK or (inflation * (floor / lengths) ** 2 >= 1).any():
        return None
    blocks, levels = -(-p // WIDTH), p + 1
    space = arena((2 * p + 10 * levels) * blocks)
    first_step = 2 * p * blocks * WIDTH
    first_state = first_step + 4 * levels * blocks * WIDTH
    matrix_space, step_space, state_space = space[:first_step], space[first_step:first_state], space[first_state:]
    matrices = matrix_space.reshape(2, p, -1)
    matrices[0, :, :p], matrices[1, :, :p] = x.T @ x, inverse @ inverse.T
    roots = state_space.reshape(2, levels, 3, -1)[:, 0]  # each side's state at level 0
    roots[:, kernels.DIAGONAL] = 1.0
    roots[:, kernels.DIAGONAL, :p] = np.diagonal(matrices, axis1=1, axis2=2)
    roots[0, kernels.WITH_Y, :p], roots[1, kernels.WITH_Y, :p] = y @ x, inverse @ y
    roots[0, kernels.OPEN, :p] = 1.0
    stack, sums = _levels(levels, pivot=-1)
    sums[0, kernels.KEPT_RSS], sums[0, kernels.BOUND] = total, full
    return partial(kernels.by_elimination, matrix_space, step_space, state_space, stack, sums), slack


def _rotation(factor: Floats, floor: Floats, exact: float, levels: int) -> tuple[Advance, float]:
    """Likewise the kernel that takes any data."""
    rows, p = len(factor), len(floor)
    blocks = -(-p // WIDTH)
    space, padded = arena(levels * (1 + blocks) * (rows + 2)), np.zeros((rows, blocks * WIDTH))
    padded[:, :p] = factor[:, :p]
    root = space.reshape(levels, 1 + blocks, rows + 2, WIDTH)[0, :, :rows]
    root[0], root[1:] = factor[:, p:], padded.reshape(rows, blocks, WIDTH).swapaxes(0, 1)
    return partial(kernels.by_rotation, space, rows, floor, exact, *_levels(levels, pivot=p)), _SLACK


class BranchAndBound:
    """A batch's searches. The first `forced` regressors are in every subset, and none has more than `largest`."""

    def __init__(self, data: Reduced, forced: int, largest: int) -> None:
        self.data, self.forced, self.largest = data, forced, largest
        regressors, rows = data.x.shape[1:]
        # The greedy paths give the first ceilings, and forward's gives the order of the columns.
        tall = rows > regressors
        smallest = Tableau(data, forced, adding=True, dropping=False)
        self.chains = [greedy.forward(smallest, forced, regressors if tall else largest)]
        if tall:
            self.chains.append(greedy.backward(Tableau(data, regressors, adding=False, dropping=True), forced))
        self.greedy_rss = np.fmin.reduce([chain.deviance[:, : largest + 1] for chain in self.chains])

    def _factor(self, r: int) -> tuple[Floats, Ints]:
        """R of the free columns that can matter and of y, outside the forced ones; and those columns, weakest first."""
        x, forced, entered = self.data.x[r], self.forced, self.chains[0].order[r]
        entered = entered[entered >= 0]
        columns = np.concatenate([np.setdiff1d(np.arange(len(x)), entered), entered[forced:][::-1]])
        columns = columns[_distinct(x, self.data.floor[r])[columns]]
        factor = np.asarray(np.linalg.qr(np.vstack([x[:forced], x[columns], self.data.y[r]]).T, mode="r"))
        return factor[forced:, forced:], columns

    def _kernel(self, r: int) -> tuple[Advance, float, Ints]:
        """Set up, with its slack and the regressor in each of its columns."""
        data, forced, exact = self.data, self.forced, float(self.data.exact[r])
        if data.triangular:  # ordinary data need no tidying
            factor = np.vstack([data.x[r, forced:, forced:], data.y[r, forced:]]).T
            if found := _elimination(factor, data.floor[r, forced:], exact):
                return *found, np.arange(forced, data.x.shape[1])
        factor, columns = self._factor(r)
        problem = factor, data.floor[r, columns], exact
        advance, slack = _elimination(*problem) or _rotation(*problem, self.largest - forced)
        return advance, slack, columns

    def _search(
        self, r: int, score: Score | None, wanted: Floats, near: Finalists, tally: Floats = NOTHING
    ) -> Iterator[Floats]:
        """Search replication r under the `wanted` ceilings, pausing now and then with the kernel's counters."""
        data, forced, free, rows = self.data, self.forced, self.largest - self.forced, slice(r, r + 1)
        for chain in self.chains:
            for size in np.flatnonzero(chain.deviance[r, : self.largest + 1] <= wanted * (1 + _SLACK)):
                near[tuple(sorted(chain.order[r, :size].tolist()))] = chain.deviance[r, size]
        if free < 2 or wanted[forced + 2] == _NONE:  # forward's first step is the best of its size
            return
        advance, slack, columns = self._kernel(r)
        ceilings, reach = np.full((2, max(len(columns), free) + 3), _NONE)  # by the number of free columns
        ceilings[: free + 1] = wanted[forced:] * (1 + slack)
        counters, found = np.zeros(kernels.DRAW + 1), np.empty((4 * len(columns) + 256, free + 2))
        best, budget = self.greedy_rss[rows].copy(), 0.0
        while counters[kernels.LEVEL] >= 0:
            counters[kernels.FOUND], improved = 0, False
            advance(ceilings, reach, 1 + slack, budget, tally, counters, found)
            for rss, size, *places in found[: int(counters[kernels.FOUND])].tolist():
                if rss <= ceilings[int(size)]:
                    terms = (*range(forced), *sorted(columns[np.array(places[: int(size)], int)].tolist()))
                    near[terms] = rss
                    if rss * (1 + slack) < best[0, len(terms)]:
                        best[0, len(terms)], improved = rss * (1 + slack), True
            if improved and counters[kernels.LEVEL] >= 0:  # a better score lowers the other sizes' ceilings too
                wanted = _ceilings(best, data.exact[rows], score, rows)[0]
                ceilings[: free + 1] = np.minimum(ceilings[: free + 1], wanted[forced:] * (1 + slack))
            budget = min(2 * budget + _FIRST_BUDGET, _LAST_BUDGET)
            yield counters
        for terms in [terms for terms, rss in near.items() if rss > ceilings[len(terms) - forced]]:
            del near[terms]

    def run(self, score: Score | None = None) -> Subsets:
        """The best subset of each size; with a `score`, only of the sizes that may have the lowest."""
        count, regressors, _ = self.data.x.shape
        shape = (count, self.largest + 1, regressors)
        best = Subsets(np.zeros(shape, bool), np.zeros(shape), np.full(shape[:2], np.nan))
        for r, wanted in enumerate(_ceilings(self.greedy_rss, self.data.exact, score, slice(None))):
            near: Finalists = {}
            for _ in self._search(r, score, wanted, near):
                pass  # an interrupt can land here
            self._decide(r, sorted(near), best)
        return best

    def _decide(self, r: int, finalists: list[tuple[int, ...]], best: Subsets) -> None:
        """Refit replication r's finalists, and put the first best of each size into `best`."""
        order = np.full((len(finalists), max(map(len, finalists), default=0)), -1)
        for row, terms in zip(order, finalists, strict=True):
            row[: len(terms)] = terms
        for terms, rss, slopes in zip(finalists, *self.data.nested(order, np.full(len(order), r)), strict=True):
            size = len(terms)
            if not best.rss[r, size] <= rss[size] * (1 + _TIE):
                best.rss[r, size] = rss[size]
                best.included[r, size] = best.slopes[r, size] = 0
                best.included[r, size, terms], best.slopes[r, size, terms] = True, slopes[size, :size]

    def seconds(self, score: Score | None = None) -> float:
        """An estimate of the mean time of a replication's search, from a sample of its branches."""
        estimates, deadline = [], time.process_time() + _FORESEEING
        for r, wanted in enumerate(_ceilings(self.greedy_rss, self.data.exact, score, slice(None))):
            pauses = self._search(r, score, wanted, {}, np.zeros((self.largest + 1, self.data.x.shape[1])))
            next(pauses, None)  # the first comes before any work, once the kernel is compiled
            began, share = time.process_time(), 1.0
            for counters in pauses:
                share = (counters[kernels.DONE] + 1) / (counters[kernels.WORK] + 1)
            estimates.append((time.process_time() - began) / share)
            if time.process_time() > deadline:
                break
        return float(np.mean(estimates))
