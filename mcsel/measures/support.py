"""Which terms the selectors found and which they let in wrongly: the support and inclusion tables."""

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.measures.catalogue import Named
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.monte_carlo import rate
from mcsel.measures.selection import chosen
from mcsel.measures.setting import Batch, Entrant, Setting
from mcsel.measures.tally import Tally, sparse
from mcsel.results.views import View

_SUPPORT = {
    "size": "size",
    "true_positives": "true positives",
    "false_positives": "false positives",
    "tpr": "TPR",
    "fpr": "FPR",
    "fdr": "FDR",
    "f1": "F1",
}


def _positives(entrant: Entrant, included: Bools) -> tuple[Ints, Ints]:
    """Each model's size, and how many of its terms are relevant. Forced terms don't count."""
    free = included[:, entrant.offer.forced :]
    return free.sum(axis=1), (free & entrant.judge.relevant[entrant.offer.forced :]).sum(axis=1)


def _census(entrant: Entrant, place: int, tally: Tally) -> tuple[Ints, Ints, Ints, Ints]:
    """The sizes and true positives that came up, how often each pair did, and how often each term was chosen."""
    if isinstance(entrant.catalogue, Named):  # the models' counts say it all
        codes, counts = chosen(tally, place)
        included = entrant.catalogue.included(codes)
        return *_positives(entrant, included), counts, counts @ included
    keys, counts = tally.sparse[f"positives {place}"]
    size, found = np.divmod(keys, entrant.offer.free + 1)
    return size, found, counts, tally.counts[f"inclusion {place}"]


def _support(entrant: Entrant, size: Ints, found: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """The means of `_SUPPORT`, and their errors."""
    judge, false = entrant.judge, size - found
    offered = int(judge.relevant[entrant.offer.forced :].sum())
    relevant, irrelevant = offered + (judge.unoffered or 0), entrant.offer.free - offered
    tpr, fpr, fdr = found / relevant, false / irrelevant, false / np.maximum(size, 1)
    f1 = np.where(size + relevant, 2 * found / (size + relevant), 1.0)
    values = np.array([size, found, false, tpr, fpr, fdr, f1])
    if judge.unoffered is None:
        values[1:] = np.nan
    total = counts.sum()
    means = (values * counts).sum(axis=1) / total
    return means, np.sqrt((np.square(values - means[:, None]) * counts).sum(axis=1) / (total * (total - 1.0)))


class Support(Measure):
    tables = ("support", "inclusion")
    shown_unasked = False
    views = (
        View(
            "support",
            "support",
            "The terms chosen",
            "Means over the replications. TPR and FPR are the shares of the relevant and the irrelevant terms "
            "that are chosen, and FDR is the share of those chosen that are irrelevant.",
            _SUPPORT,
        ),
        View(
            "inclusion",
            "inclusion",
            "Inclusion",
            "How often each term is chosen.",
            {"rate": "rate"},
            along="term",
            favoured="truth",
        ),
    )

    def add(self, tally: Tally, batch: Batch) -> None:
        for place, (entrant, fit) in enumerate(batch.entries()):
            if not isinstance(entrant.catalogue, Named):
                included = fit.structures.included[fit.index[~fit.failed]]
                size, found = _positives(entrant, included)
                tally.sparse[f"positives {place}"] = sparse(size * (entrant.offer.free + 1) + found)
                tally.counts[f"inclusion {place}"] = included.sum(axis=0)

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        summaries, included, totals = [], [], []
        for place, entrant in enumerate(setting.entrants):
            size, found, counts, by_term = _census(entrant, place, tally)
            summaries.append(_support(entrant, size, found, counts))
            included.append(by_term[entrant.offer.natural_order])
            totals.append(counts.sum())
        means, errors = np.array(summaries).transpose(1, 2, 0)
        support = {"criterion": setting.labels}
        for name, mean, error in zip(_SUPPORT, means, errors, strict=True):
            support |= {name: mean, f"{name}_mcse": error}
        yield "support", support
        terms = [len(counts) for counts in included]
        inclusion = {
            "criterion": setting.labels.repeat(terms),
            "term": np.concatenate([entrant.offer.names for entrant in setting.entrants]),
            "truth": np.concatenate([entrant.judge.coefficients for entrant in setting.entrants]),
            **rate("rate", np.concatenate(included), np.repeat(totals, terms), "mcse"),
        }
        yield "inclusion", inclusion

    def most_rows(self, setting: Setting, replications: int) -> int:
        return sum(len(entrant.offer.terms) + 1 for entrant in setting.entrants)
