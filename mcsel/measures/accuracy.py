"""How well the fits predict a binary outcome at a fresh x: discrimination, overall error and calibration."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.core.likelihood import BINOMIAL
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.medians import histograms, medians
from mcsel.measures.monte_carlo import mean, rate
from mcsel.measures.setting import Batch, Setting
from mcsel.measures.tally import Tally, counted, moments
from mcsel.numerics.kernels.accuracy import discrimination
from mcsel.processes.world import World
from mcsel.results.views import View


def _accuracy(fit: Fit, world: World) -> Floats:
    """(AUC, calibration slope, Brier score; replications)."""
    chances, predictor = np.ascontiguousarray(world.test.predicted(fit))
    auc, slope, brier = out = np.empty((3, len(chances)))
    discrimination(predictor, chances, predictor.argsort(axis=1), world.sample.fixed, out)
    errors = fit.likelihood.mean(predictor).clip(0, 1) - chances  # another family's mean may be no probability
    brier[:] = (np.vecdot(errors, errors) + np.vecdot(chances, 1 - chances)) / chances.shape[1]
    if fit.likelihood.name != BINOMIAL.name:  # its predictor is not a log odds
        slope[:] = np.nan
    return np.where(np.isnan(brier), np.nan, [auc, slope, brier])


class Accuracy(Measure):
    option = "risk"
    widens = ("prediction",)
    views = (
        View(
            "auc",
            "prediction",
            "Mean AUC",
            "The chance that a fresh event gets a higher prediction than a fresh non-event.",
            {"auc": "mean AUC"},
            best="max",
        ),
        View(
            "brier",
            "prediction",
            "Mean Brier score",
            "The expected squared distance from the predicted probability to a fresh outcome.",
            {"brier": "mean Brier score"},
            best="min",
        ),
        View(
            "calibration",
            "prediction",
            "Calibration slope",
            "The slope of fresh outcomes' log odds on the predicted ones, where those vary. "
            "Below 1 the predictions are too extreme.",
            {"calibration_slope": "mean slope", "calibration_slope_median": "median slope"},
        ),
    )

    def applies(self, setting: Setting) -> bool:
        families = (entrant.offer.likelihood.name for entrant in setting.entrants)
        return super().applies(setting) and BINOMIAL.name in (setting.truth.likelihood.name, *families)

    def add(self, tally: Tally, batch: Batch) -> None:
        world = batch.context.simulated("auc")
        values = np.full((3, len(batch.fits), world.sample.count), np.nan)
        for place, (entrant, fit) in enumerate(batch.entries()):
            if world.sample.mean is not None and not entrant.offer.series:
                values[:, place] = _accuracy(fit, world)
        tally.moments["accuracy"] = moments(values.reshape(-1, world.sample.count))
        tally.sparse["calibration"] = histograms(np.maximum(values[1], 0.0))

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        count, total = len(setting.selectors), tally.replications
        auc, slope, brier = tally.moments["accuracy"].reshape(3, count, -1)
        columns = mean("auc", auc) | mean("brier", brier) | mean("calibration_slope", slope)
        columns |= medians("calibration_slope_median", tally.sparse["calibration"], count)
        yield "prediction", columns | rate("no_slope_rate", total - counted(slope), total)
