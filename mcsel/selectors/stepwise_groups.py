"""Stepwise search where a move is a whole group of terms, and so has degrees of freedom of its own.

It picks its moves as `greedy.stepwise` does. That lowers one score all the way, but no score has the tests of unequal
groups as its differences. So here each model is judged afresh beside its neighbours, and the moves are limited.
"""

from collections.abc import Callable

import numpy as np

from mcsel.core.arrays import Bools, Floats
from mcsel.criteria.criterion import Scoring, supposed
from mcsel.numerics.greedy import Steps
from mcsel.numerics.grouped import GroupMoves
from mcsel.numerics.kernels.stepwise import best_moves
from mcsel.searches.grouped import GreedyGroups

Judge = Callable[[GroupMoves], Floats]  # the scores of the neighbours, and last of the model itself

_MOST_MOVES = 10  # for each group: tests of unequal degrees of freedom could go round in a circle


def _by_criterion(criterion: Scoring, path: GreedyGroups) -> Judge:
    def judge(moves: GroupMoves) -> Floats:
        df = moves.ranks + path.offer.constant
        return np.array(criterion.score(supposed(path, moves.deviances, df, press=lambda: path.press_of(moves.models))))

    return judge


def _by_tests(alpha: float, path: GreedyGroups) -> Judge:
    """A move scores below the model's 0 just when its F or likelihood-ratio test calls for it."""
    from scipy.special import betainc, chdtrc

    def judge(moves: GroupMoves) -> Floats:
        own, others = moves.deviance[:, None], moves.deviances[:, :-1]
        residual_df = path.n - path.offer.constant - np.maximum(moves.ranks[:, :-1], moves.ranks[:, -1:])
        ratio = np.where(own == others, 1.0, np.minimum(own, others) / np.maximum(own, others))
        p = betainc(residual_df / 2, moves.df / 2, ratio) if path.least_squares else chdtrc(moves.df, abs(own - others))
        log_p = np.log(p + 1e-300 * ratio)  # where p underflows, the ratio still orders the moves
        margin = np.where(moves.included, -1.0, 1.0) * (log_p - np.log(alpha))
        return np.column_stack([margin, np.zeros(len(margin))])

    return judge


@np.errstate(all="ignore")
def step_groups(path: GreedyGroups, rule: Scoring | float, steps: Steps) -> tuple[Bools, Floats]:
    """The terms that it ends with, and their score. As in R, a group that adds nothing to the others goes first."""
    judge = _by_criterion(rule, path) if isinstance(rule, Scoring) else _by_tests(rule, path)
    moves = path.moves(steps.adding, steps.dropping)
    chosen = np.zeros(path.sample.count, np.int64)
    sizes = np.zeros(moves.included.shape)  # `best_moves` keeps these, but the judge goes by ranks
    for _ in range(_MOST_MOVES * len(path.groups) + 1):
        scores = judge(moves)
        scores[np.isnan(moves.deviances) | (moves.ranks + path.offer.constant >= path.n)] = np.nan
        options = np.where(~moves.included & (moves.ranks[:, :-1] > path.room), np.nan, scores[:, :-1])
        options[moves.idle] = -np.inf
        standing = scores[:, -1].copy()
        if not best_moves(options, moves.deviances, moves.included, *steps.rule(0), standing, sizes, chosen):
            return moves.models[:, -1], scores[:, -1]
        moves.move(chosen)
    return moves.models[:, -1], judge(moves)[:, -1]
