"""How well the fits predict at a fresh x, and how near their coefficients come to the true ones."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.vector_process import VectorTruth
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.medians import histograms, medians
from mcsel.measures.monte_carlo import Columns, mean, rate, root_mean
from mcsel.measures.selection import pairs
from mcsel.measures.setting import Batch, Setting
from mcsel.measures.tally import Tally, counted, moments
from mcsel.results.views import View

_RISK = "The expected squared error, or deviance, in predicting a new observation, less that of the truth."
_RELATIVE = "Each replication's risk over that of the baseline."


def _risks(batch: Batch) -> tuple[Floats, Floats]:
    """A separated fit's risk is infinite. So it is in the first, for medians; the second, for means, leaves it out."""
    world = batch.context.simulated("risk")
    every, bounded = np.full((2, len(batch.fits), world.sample.count), np.nan)
    for place, (entrant, fit) in enumerate(batch.entries()):
        if (risk := world.risk(entrant.offer).of_fit(fit)) is not None:
            every[place] = np.where(fit.separated, np.inf, risk)
            bounded[place] = np.where(fit.separated, np.nan, risk)
    return every, bounded


def _with_relative(risks: Floats, setting: Setting) -> Floats:
    baseline = np.nan if setting.baseline is None else risks[setting.place_of(setting.baseline)]
    return np.concatenate([risks, risks / baseline])


def _by_selector(tally: Tally, selectors: int) -> Columns:
    sums, total = tally.moments["risk"], tally.replications
    median, error = medians("median", tally.sparse["risk"], 2 * selectors).values()
    columns: Columns = {}
    for name, own in (("risk", slice(selectors)), ("relative_risk", slice(selectors, None))):
        columns |= mean(name, sums[own]) | {f"{name}_median": median[own], f"{name}_median_mcse": error[own]}
    defined = counted(sums[:selectors])
    return columns | rate("no_risk_rate", np.where(defined, total - defined, np.nan), total)


def _by_pair(tally: Tally, selectors: int) -> Columns:
    """The tally has each pair once, and the table has it both ways round."""
    difference, error = np.zeros((2, selectors, selectors))
    upper, rows = np.triu_indices(selectors, 1), pairs(selectors)
    difference[upper], error[upper] = mean("difference", tally.moments["risk differences"]).values()
    return {"risk_difference": (difference - difference.T)[rows], "risk_difference_mcse": (error + error.T)[rows]}


class Risk(Measure):
    option = "risk"
    widens = ("prediction", "comparisons")
    views = (
        View("risk", "prediction", "Mean risk", _RISK, {"risk": "mean risk"}, best="min"),
        View("median", "prediction", "Median risk", _RISK, {"risk_median": "median risk"}, best="min"),
        View(
            "relative",
            "prediction",
            "Median relative risk",
            _RELATIVE,
            {"relative_risk_median": "median relative risk"},
            best="min",
        ),
    )

    def add(self, tally: Tally, batch: Batch) -> None:
        setting = batch.setting
        every, risks = _risks(batch)
        first, second = np.triu_indices(len(risks), 1)
        tally.moments["risk"] = moments(_with_relative(risks, setting))
        tally.sparse["risk"] = histograms(_with_relative(every, setting))
        tally.moments["risk differences"] = moments(risks[first] - risks[second])

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        yield "prediction", _by_selector(tally, len(setting.selectors))
        yield "comparisons", _by_pair(tally, len(setting.selectors))


class CoefficientErrors(Measure):
    option = "risk"
    widens = ("inclusion",)

    def applies(self, setting: Setting) -> bool:
        return super().applies(setting) and not isinstance(setting.truth, VectorTruth)  # whose lags are matrices

    def add(self, tally: Tally, batch: Batch) -> None:
        by_selector = []
        for entrant, fit in batch.entries():
            true = entrant.judge.coefficients if entrant.judge.is_estimated_by(fit) else np.nan
            by_selector.append(fit.coefficients[:, 1 + entrant.offer.natural_order] - true)
        errors = np.concatenate(by_selector, axis=1).T
        tally.moments["coefficient errors"] = moments(errors)
        tally.moments["squared coefficient errors"] = moments(np.square(errors))

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        squared = mean("mse", tally.moments["squared coefficient errors"])
        yield "inclusion", mean("bias", tally.moments["coefficient errors"]) | root_mean("rmse", *squared.values())
