"""How the estimators did: the estimates and forecasts tables."""

import numpy as np

from mcsel.estimators.layout import Layout
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.monte_carlo import Columns, distribution, mean, rate, root_mean
from mcsel.measures.setting import Batch, Setting
from mcsel.measures.tally import Tally, counted, moments


def _rows(layout: Layout, tally: Tally, with_selection: bool) -> Columns:
    label, total, truth = layout.estimator.label, tally.replications, layout.true_values()
    values, variances = tally.moments[f"{label} values"], tally.moments[f"{label} variances"]
    covered, selected, both = tally.counts[f"{label} terms"]
    covered, both = np.where(np.isnan(truth), np.nan, [covered, both])
    unconverged, boundary = np.outer(tally.counts[f"{label} flags"], np.ones(len(layout)))
    fitted, with_se = counted(values), counted(variances)
    spread = distribution(values, truth)
    columns = {
        "estimator": np.full(len(layout), label, object),
        "term": np.array(layout.names, object),
        "replications": np.full(len(layout), total),
        "truth": truth,
        **{name: spread[name] for name in ("bias", "bias_mcse", "empirical_se", "empirical_se_mcse")},
        **root_mean("model_se", *mean("variance", variances).values()),
        **{name: spread[name] for name in ("rmse", "rmse_mcse")},
        **rate("coverage", covered, with_se),
        **spread,
        **rate("failed_rate", total - fitted, total),
        **rate("no_se_rate", fitted - with_se, total),
        **rate("unconverged_rate", unconverged, total),
        **rate("boundary_rate", boundary, total),
    }
    if with_selection:
        if layout.estimator.after is None:
            selected = both = np.full(len(layout), np.nan)
        columns |= rate("selected_rate", selected, fitted)
        columns |= rate("coverage_if_selected", both, selected - (fitted - with_se))
    if layout.truth.integrated:  # a unit root leaves no mean
        return {name: column[1:] if np.ndim(column) else column for name, column in columns.items()}
    return columns


class Estimation(Measure):
    tables = ("estimates",)

    def applies(self, setting: Setting) -> bool:
        return bool(setting.estimators)

    def add(self, tally: Tally, batch: Batch) -> None:
        for found in batch.estimates:
            label = found.layout.estimator.label
            covered = abs(found.values - found.layout.true_values()[:, None]) <= found.half_width
            tally.moments[f"{label} values"] = moments(found.values, 8)
            tally.moments[f"{label} variances"] = moments(found.se**2)
            tally.counts[f"{label} terms"] = np.sum([covered, found.selected, covered & found.selected], axis=2)
            tally.counts[f"{label} flags"] = found.flags.sum(axis=1)

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        with_selection = any(estimator.after for estimator in setting.estimators)
        for estimator in setting.estimators:
            yield "estimates", _rows(setting.layout(estimator), tally, with_selection)

    def most_rows(self, setting: Setting, replications: int) -> int:
        return len(setting.estimators) * (setting.regressors + 2)


class Forecasts(Measure):
    tables = ("forecasts",)

    def applies(self, setting: Setting) -> bool:
        return bool(setting.estimators and setting.horizons)

    def add(self, tally: Tally, batch: Batch) -> None:
        for found in batch.estimates:
            tally.moments[f"{found.layout.estimator.label} forecasts"] = moments(found.forecast_errors**2)

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        horizons = np.array(setting.horizons)
        for estimator in setting.estimators:
            keys = {"estimator": np.full(len(horizons), estimator.label, object), "horizon": horizons}
            yield "forecasts", keys | mean("mse", tally.moments[f"{estimator.label} forecasts"], "mcse")

    def most_rows(self, setting: Setting, replications: int) -> int:
        return len(setting.estimators) * len(setting.horizons)
