"""How well each selector's fit forecasts y, by horizon: the horizons table."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.monte_carlo import TOTAL, mean, rate, ratio
from mcsel.measures.setting import Batch, Setting
from mcsel.measures.tally import Tally, counted, moments
from mcsel.results.views import View
from mcsel.selectors.forecasts import forecast_of


def _scores(fit: Fit, setting: Setting) -> Floats:
    """(squared error, absolute error, cover, width; horizons; replications), averaged over any several series."""
    future = fit.sample.future
    assert future is not None
    found, wanted = forecast_of(fit, future), np.array(setting.horizons) - 1
    errors, half = abs(future.y - found.values)[..., wanted], found.half_width(setting.level)[..., wanted]
    half = np.where(np.isnan(errors), np.nan, half)
    scores = np.array([errors**2, errors, np.where(np.isnan(half), np.nan, errors <= half), 2 * half])
    return (scores.mean(axis=2) if errors.ndim == 3 else scores).mT


class SelectorForecasts(Measure):
    tables = ("horizons",)
    views = (
        View(
            "forecast_error",
            "horizons",
            "Forecast error of the chosen model",
            "The mean squared error of forecasts of y itself, whatever differences the model takes.",
            {"mse": "mean squared error"},
            along="horizon",
            best="min",
        ),
        View(
            "forecast_relative",
            "horizons",
            "Relative forecast error",
            "The mean squared forecast error over the baseline's, on the same data sets.",
            {"relative_mse": "relative mean squared error"},
            along="horizon",
        ),
        View(
            "forecast_coverage",
            "horizons",
            "Coverage of the forecast intervals",
            "How often y falls within the chosen model's interval, which makes no allowance for the choice.",
            {"coverage": "coverage"},
            along="horizon",
        ),
    )

    def applies(self, setting: Setting) -> bool:
        return super().applies(setting) and bool(setting.horizons)

    def add(self, tally: Tally, batch: Batch) -> None:
        setting, count = batch.setting, batch.context.sample.count
        scores = np.stack([_scores(fit, setting) for fit in batch.fits], axis=1)
        tally.moments["forecast scores"] = moments(scores.reshape(-1, count))
        if setting.baseline is not None:
            own, baseline = scores[0], scores[0, setting.place_of(setting.baseline)]
            both = ~np.isnan(own + baseline)
            paired = np.array([np.where(both, values, np.nan) for values in (own, baseline, own - baseline)])
            tally.moments["paired forecasts"] = moments(paired.reshape(-1, count))

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        count, total = len(setting.selectors) * len(setting.horizons), tally.replications
        squared, absolute, covered, width = tally.moments["forecast scores"].reshape(4, count, -1)
        no_baseline = np.zeros((3, *squared.shape))
        own, baseline, difference = tally.moments.get("paired forecasts", no_baseline).reshape(3, count, -1)
        columns = {
            "criterion": setting.labels.repeat(len(setting.horizons)),
            "horizon": np.tile(setting.horizons, len(setting.selectors)),
            **mean("mse", squared),
            **mean("mae", absolute),
            **mean("coverage", covered),
            "coverage" + TOTAL: counted(covered),
            **mean("width", width),
            **mean("mse_difference", difference),
            **ratio("relative_mse", own, baseline, difference),
            **rate("failed_rate", total - counted(squared), total),
        }
        yield "horizons", columns

    def most_rows(self, setting: Setting, replications: int) -> int:
        return len(setting.selectors) * len(setting.horizons)
