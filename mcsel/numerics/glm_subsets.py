"""The best subsets of a GLM, by branch and bound: no model has less deviance than one that contains it.

Each replication ranks its free terms from the strongest. A node is a model, and those below it also lack terms
that rank after the last that it dropped, so the largest branches lack a strong term and are cut off at once.

`best_subsets.py` updates one factor of the data from node to node, depth first. A GLM's weights change with the model,
so each node here is a fit of its own, and thousands of them, from all the replications, go to the kernel together.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics import greedy
from mcsel.numerics.glm import Glm
from mcsel.numerics.glm_neighbours import GlmNeighbours
from mcsel.numerics.kernels.glm import BOUND, COLLINEAR, DEVIANCE

Score = Callable[[Floats, Ints], Floats]  # of deviances (any, sizes) in these replications

_NODES_AT_ONCE = 2048
_TIED = 1e-10


class _Nodes(NamedTuple):
    source: Ints
    included: Bools
    first: Ints  # the rank from which terms may still leave
    bound: Floats  # no model below it has less deviance
    starts: Floats  # coefficients, for the fits below it

    def take(self, which: Bools | Ints | slice) -> "_Nodes":
        return _Nodes._make(field[which] for field in self)


def _at_most(values: Floats, limit: Floats) -> Bools:
    """But for rounding. Any value is within a limit of NaN."""
    return np.asarray(~np.isnan(values) & ~(values > limit + _TIED * (1 + abs(limit))))


class BestSubsets:
    """`deviance` is (replications, sizes), counting the free terms up to `most`.

    With a `score`, only the sizes that may have the lowest are kept, and the others are NaN.
    """

    def __init__(self, data: Glm, forced: int, most: int, score: Score | None) -> None:
        self._data, self._forced, self._score = data, forced, score
        self._free, rows = data.terms - forced, np.arange(data.count)
        self._bits = 1 << np.arange(self._free)[::-1]
        self.deviance = np.full((data.count, most + 1), np.nan)
        self.dropped = np.zeros(self.deviance.shape, np.int64)  # a bit for each free term, the first highest
        self._ranked = self._by_elimination()
        everything = np.ones((data.count, data.terms), bool)
        stack = [_Nodes(rows, everything, np.zeros(data.count, int), np.zeros(data.count), data.full.starts)]
        while stack:
            nodes = self._children(stack.pop())
            stack += [nodes.take(slice(at, at + _NODES_AT_ONCE)) for at in range(0, len(nodes.source), _NODES_AT_ONCE)]
        self.deviance[~self._may_win(rows, self.deviance)] = np.nan

    @property
    def included(self) -> Bools:
        """(replications, sizes, terms)."""
        out = np.ones((*self.dropped.shape, self._data.terms), bool)
        out[..., self._forced :] = self.dropped[..., None] & self._bits == 0
        return out

    def _by_elimination(self) -> Ints:
        """Backward elimination ranks the terms, and gives the models to beat."""
        data, forced, sizes = self._data, self._forced, self.deviance.shape[1]
        chain = greedy.backward(GlmNeighbours(data, forced, adding=False, dropping=True), forced)
        ranks = np.full((data.count, data.terms + 1), data.terms)  # the last is for collinear terms' -1
        np.put_along_axis(ranks, chain.order, np.arange(data.terms), axis=1)
        ranks = ranks[:, forced:-1]
        self.deviance[:] = chain.deviance[:, forced : forced + sizes]
        self.dropped[:] = (ranks[:, None] >= forced + np.arange(sizes)[:, None]) @ self._bits
        return forced + np.argsort(ranks, axis=1, kind="stable")

    def _may_win(self, source: Ints, deviance: Floats) -> Bools:
        """At each size, with these deviances."""
        if self._score is None:
            return _at_most(deviance, self.deviance[source])
        limit = np.fmin.reduce(self._score(self.deviance, np.arange(self._data.count)), axis=1)
        return _at_most(self._score(deviance, source), limit[source, None])

    def _hopeful(self, source: Ints, bound: Floats, size: Ints, first: Ints) -> tuple[Bools, Bools]:
        """Whether each node may win itself, and whether one below it may."""
        sizes = np.arange(self.deviance.shape[1])
        wins = self._may_win(source, np.broadcast_to(bound[:, None], (len(bound), len(sizes))))
        wins &= sizes >= (size - (self._free - first))[:, None]
        itself, below = wins & (sizes == size[:, None]), wins & (sizes < size[:, None])
        return np.asarray(itself.any(axis=1)), np.asarray(below.any(axis=1))

    def _children(self, parents: _Nodes) -> _Nodes:
        """Those below which a model may still win."""
        data, sizes = self._data, parents.included.sum(axis=1) - self._forced - 1
        parent, rank = np.nonzero(np.arange(self._free) >= parents.first[:, None])
        hopeful = np.logical_or(*self._hopeful(parents.source[parent], parents.bound[parent], sizes[parent], rank + 1))
        parent, rank = parent[hopeful], rank[hopeful]
        source, size = parents.source[parent], sizes[parent]
        included = parents.included[parent]
        included[np.arange(len(parent)), self._ranked[source, rank]] = False
        guides = data.full.covariance
        found = data.fit(source, included, BOUND, starts=parents.starts, start=parent, guides=guides, detailed=True)
        nodes = _Nodes(source, included, rank + 1, np.maximum(found.deviance, 0.0), found.starts)
        itself, below = self._hopeful(source, nodes.bound, size, nodes.first)
        self._consider(nodes.take(itself), size[itself])
        return nodes.take(below)

    def _consider(self, nodes: _Nodes, size: Ints) -> None:
        """Of tied models, the one that `dropped` puts first wins, as it is the first on the list of all subsets."""
        found = self._data.fit(nodes.source, nodes.included, DEVIANCE, starts=nodes.starts, start=np.arange(len(size)))
        deviance, at = np.where(found.collinear, np.nan, found.deviance), (nodes.source, size)
        before = self.deviance.copy()
        np.fmin.at(self.deviance, at, deviance)
        last = (1 << self._free) - 1
        self.dropped[~_at_most(before, self.deviance)] = last
        dropped = ~nodes.included[:, self._forced :] @ self._bits
        np.minimum.at(self.dropped, at, np.where(_at_most(deviance, self.deviance[at]), dropped, last))


def ending_in(statuses: tuple[int, ...], data: Glm, row: int, forced: int, models: Bools) -> Bools:
    """Which of one replication's models end in these statuses, which every larger model then does too.

    Terms are decided one at a time, the largest coefficients first. A branch is settled once the model with all its
    undecided terms is sound, or the one with none of them is not.
    """
    sizes = np.nan_to_num(abs(data.full.coefficients[row, 1:]) * data.spreads(row), nan=np.inf)
    ranked = forced + np.argsort(-sizes[forced:], kind="stable")
    least = (np.arange(data.terms) < forced)[None]

    def ends_so(included: Bools) -> Bools:
        status = data.fit(np.full(len(included), row), included, BOUND).status
        return np.isin(np.where(data.constant + included.sum(axis=1) < data.n, status, COLLINEAR), statuses)

    found = ends_so(least)  # by the pattern of the decided terms, in which a term that is in has a 1
    places = np.flatnonzero(~found & ends_so(np.ones_like(least)))
    least = least[: len(places)]
    for depth, term in enumerate(ranked):
        having, most = least.copy(), least.copy()
        having[:, term] = most[:, ranked[depth + 1 :]] = True
        settled, still_open = ends_so(having), ends_so(most)
        found = found.repeat(2)
        found[2 * places + 1] = settled
        places = np.append(2 * places[still_open], 2 * places[~settled] + 1)
        least = np.vstack([least[still_open], having[~settled]])
    bits = np.zeros(data.terms, np.int32)
    bits[ranked] = 1 << np.arange(len(ranked))[::-1]
    return np.asarray(found[np.einsum("mj,j->m", models, bits)])
