"""Training error, risk, bias and variance for each candidate along a chain: the curve table."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.path import Path
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.medians import histograms, medians
from mcsel.measures.monte_carlo import mean
from mcsel.measures.setting import Batch, Entrant, Setting
from mcsel.measures.tally import Tally, moments
from mcsel.processes.risk import Risk
from mcsel.results.views import View
from mcsel.searches.search import Search

_MOST_SPLIT_STEPS = 64  # in a longer chain, the risk isn't split into bias and variance


def _chains(setting: Setting) -> dict[Search, Entrant]:
    return {search: entrant for search, entrant in setting.searches.items() if entrant.offer.chain}


def _bias_and_variance(risk: Risk, path: Path) -> Floats:
    """(2, steps, replications). Two replications' errors share only the bias, so each pair estimates both parts.

    A pair's estimates stand at its first replication.
    """
    steps, paired = path.rss.shape[1], path.sample.count // 2 * 2
    out = np.full((2, steps, path.sample.count), np.nan)
    if steps > _MOST_SPLIT_STEPS:
        return out
    for step, fit in enumerate(path.fits()):
        if (errors := risk.errors(fit)) is None:
            break
        errors = np.where(np.isnan(path.rss[:, step, None]), np.nan, errors)
        first, second = errors[:paired:2], errors[1:paired:2]
        out[0, step, :paired:2] = (first * second).sum(axis=1)
        out[1, step, :paired:2] = np.square(first - second).sum(axis=1) / 2
    return out


class Curve(Measure):
    option = "risk"
    tables = ("curve",)
    views = (
        View(
            "curve",
            "curve",
            "Training error and risk by candidate",
            "Training error is the residual sum of squares, or a GLM's deviance, over n. Risk leaves out the noise of "
            "a new observation, and for least squares is the squared bias plus the variance.",
            {
                "training_error": "training error",
                "risk": "mean risk",
                "risk_median": "median risk",
                "squared_bias": "squared bias",
                "variance": "variance",
            },
            series="candidates",
            along="model",
        ),
    )

    def applies(self, setting: Setting) -> bool:
        return super().applies(setting) and bool(_chains(setting))

    def add(self, tally: Tally, batch: Batch) -> None:
        for place, (search, entrant) in enumerate(_chains(batch.setting).items()):
            path = batch.context.path(search)
            risk = batch.context.simulated("risk").risk(entrant.offer)
            risks = risk.of_path(path)
            risks = bounded = np.full(path.rss.T.shape, np.nan) if risks is None else risks.T
            if path.likelihood != GAUSSIAN:  # a separated fit's risk is infinite
                bounded = np.where(path.troubles()["boundary"].T, np.nan, risks)
            bias, variance = _bias_and_variance(risk, path)
            tally.moments[f"curve {place}"] = moments(np.concatenate([path.training_error.T, bounded, bias, variance]))
            tally.sparse[f"curve {place}"] = histograms(risks)

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        for place, (search, entrant) in enumerate(_chains(setting).items()):
            steps = len(entrant.offer.grid)
            training, risk, bias, variance = tally.moments[f"curve {place}"].reshape(4, steps, -1)
            columns = {
                "candidates": np.full(steps, search.title, object),
                "model": entrant.catalogue.labels(np.arange(steps)),
                **mean("training_error", training),
                **mean("risk", risk),
                **medians("risk_median", tally.sparse[f"curve {place}"], steps),
                **mean("squared_bias", bias),
                **mean("variance", variance),
            }
            yield "curve", columns

    def most_rows(self, setting: Setting, replications: int) -> int:
        return sum(len(entrant.offer.grid) for entrant in _chains(setting).values())
