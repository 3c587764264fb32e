"""Models as values: which terms they have."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Bools, Ints
from mcsel.core.likelihood import GAUSSIAN, Likelihood
from mcsel.core.terms import Role, Term, Terms, of_mean


@dataclass(frozen=True, eq=False)
class Structures:
    """Model i has a constant if `constant`, and the `terms` that `included[i]` marks. Lags follow the
    regressors, and differences come last."""

    terms: Terms
    included: Bools  # (models, terms)
    constant: bool
    likelihood: Likelihood = GAUSSIAN

    def __len__(self) -> int:
        return len(self.included)

    @cached_property
    def m(self) -> Ints:
        """The number of coefficients, and of any differences."""
        return self.included.sum(axis=1) + self.constant

    @cached_property
    def order(self) -> Ints:
        """Smaller models first, and then earlier ones: the order in which ties are settled."""
        return np.argsort(self.m, kind="stable")

    @cached_property
    def chain(self) -> bool:
        """Whether each model contains the one before."""
        nested = len(self) <= len(self.terms) + 1 and bool((self.included[1:] >= self.included[:-1]).all())
        return nested and self.equally_differenced

    @cached_property
    def differences(self) -> Bools:
        """Which terms are."""
        return np.array([term.role == Role.DIFFERENCE for term in self.terms], bool)

    @property
    def equally_differenced(self) -> bool:
        return bool((self.included[:, self.differences] == self.included[:1, self.differences]).all())

    @cached_property
    def mean_terms(self) -> Terms:
        return of_mean(self.terms)

    @cached_property
    def columns(self) -> Ints:
        return columns_of(self.mean_terms)

    def terms_of(self, i: int) -> Terms:
        return tuple([self.terms[j] for j in self.included[i].nonzero()[0].tolist()])

    def contains(self, marked: Bools) -> Bools:
        """The models that have all the marked terms, and no other difference."""
        found = np.asarray(self.included[:, marked].all(axis=1))
        if self.terms and self.terms[-1].role == Role.DIFFERENCE:
            found &= ~self.included[:, self.differences & ~marked].any(axis=1)
        return found

    def find(self, terms: Iterable[Term]) -> int | None:
        """The model that has just these terms."""
        marked = marks(self.terms, terms)
        if marked is None:
            return None
        found = np.flatnonzero(self.contains(marked) & (self.m == marked.sum() + self.constant))
        return int(found[0]) if found.size else None


def columns_of(terms: Terms) -> Ints:
    return np.array([term.number for term in terms], int)


def marks(terms: Terms, some: Iterable[Term]) -> Bools | None:
    """Where `some` stand among `terms`, or None if one is missing."""
    wanted = set(some)
    marked = np.array([term in wanted for term in terms], bool)
    return marked if marked.sum() == len(wanted) else None
