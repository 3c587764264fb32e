"""What the figure of one replication shows."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

import matplotlib
import numpy as np
from scipy.signal import lfilter

from mcsel.core.arima import differenced
from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.core.sample import Sample
from mcsel.core.terms import constant_name, regressor_names, term_names
from mcsel.core.truth import Truth
from mcsel.core.vector_process import VectorTruth
from mcsel.measures.setting import Batch
from mcsel.own_data.picks import Pick, equation_terms
from mcsel.processes.linear import Linear
from mcsel.reporting.canvas import STYLE, Page
from mcsel.reporting.names import Names, either, joined
from mcsel.reporting.pages import pages_of
from mcsel.reporting.plot import inches_of
from mcsel.reporting.replication import Coefficients, Fitted, Points, chart
from mcsel.study.cell import Cell
from mcsel.study.pipeline import draw

_CURVE_POINTS = 400
_LATEST = 300  # observations of a series
_MOST_SERIES, _MOST_FITS = 3, 12


def _true_curve(cell: Cell, sample: Sample) -> Points | None:
    """Where the mean is one function of x, other replications fill in the gaps between this one's x."""
    if sample.mean is None:
        return None
    x, mean = sample.x[0, 0], sample.mean[0]
    if isinstance(cell.dgp, Linear) and (others := draw(cell, 0, ceil(_CURVE_POINTS / cell.n))).mean is not None:
        inside = (others.x[:, 0] > x.min()) & (others.x[:, 0] < x.max())
        x, mean = np.append(x, others.x[:, 0][inside]), np.append(mean, others.mean[inside])
    return x, mean


def _true_predictions(truth: Truth, sample: Sample) -> Floats | None:
    """(series, n): one step ahead with the true parameters, taking the errors before the sample as zero."""
    y = np.atleast_2d(sample.y[0])
    if isinstance(truth, VectorTruth):
        centred = np.pad(y - truth.process.mean[:, None], ((0, 0), (len(truth.process.ar), 0)))
        terms = (matrix @ centred[:, -lag - sample.n : -lag] for lag, matrix in enumerate(truth.process.matrices, 1))
        return sum(terms, truth.process.mean[:, None] + np.zeros(y.shape))
    if not (truth.series and truth.coefficients):
        return sample.mean
    errors, changes = truth.errors.invertible(), differenced(y, truth.differences) - truth.coefficients[0]
    innovations = lfilter([1, *np.negative(errors.ar)], [1, *errors.ma], changes)
    return y - np.pad(innovations, ((0, 0), (sum(truth.differences), 0)), constant_values=np.nan)


def _panels(cell: Cell, sample: Sample, fits: list[Fit]) -> Iterator[Fitted]:
    if cell.truth.series or not cell.regressors:
        time, latest = np.arange(1.0, cell.n + 1)[-_LATEST:], (..., slice(-_LATEST, None))
        predictions = [np.atleast_2d(fit.predict(sample)[0])[latest] for fit in fits]
        true = _true_predictions(cell.truth, sample)
        for i, y in enumerate(np.atleast_2d(sample.y[0])[latest][:_MOST_SERIES]):
            lines = {place: (time, values[i]) for place, values in enumerate(predictions)}
            truth = None if true is None else (time, true[i][latest])
            name = f"y{i + 1}" if sample.y.ndim > 2 else "y"
            yield Fitted("time", name, (time, y), truth, lines, in_time=True)
        return

    def mean_at(fit: Fit, at: Sample) -> Floats:
        return np.asarray(fit.likelihood.mean(fit.mean(at))[0])

    y = sample.y[0]
    if cell.regressors == 1:
        x = np.linspace(sample.x.min(), sample.x.max(), _CURVE_POINTS)
        grid = Sample(np.zeros((1, len(x))), x[None, None])
        curves = {place: (x, mean_at(fit, grid)) for place, fit in enumerate(fits)}
        yield Fitted("x", "y", (sample.x[0, 0], y), _true_curve(cell, sample), curves)
        return
    name, x = ("observation", np.arange(1.0, cell.n + 1)) if sample.mean is None else ("true mean", sample.mean[0])
    points = {place: (x, mean_at(fit, sample)) for place, fit in enumerate(fits)}
    diagonal = None if sample.mean is None else (x, x)
    yield Fitted(name, "y and its fitted mean" if fits else "y", (x, y), diagonal, points, scattered=True)


def _true_coefficients(cell: Cell, batch: Batch) -> dict[str, float]:
    """Under the names that the fits give them."""
    truth = cell.truth
    if isinstance(truth, VectorTruth):
        process = truth.process
        values = np.column_stack([process.intercept, *process.matrices])
        return equation_terms(values, True, len(process.ar), [f"y{i + 1}" for i in range(process.size)])
    found: dict[str, float] = {}
    for entrant in cell.entrants:
        offer = entrant.offer
        names = term_names(offer.terms, offer.series, regressor_names(cell.regressors))
        found[constant_name(offer.series)] = truth.values(())[0]
        found |= zip([names[i] for i in offer.natural_order], entrant.judge.coefficients, strict=True)
    for estimates in batch.estimates:
        found |= zip(estimates.layout.names, estimates.layout.true_values(), strict=True)
    return {term: value for term, value in found.items() if np.isfinite(value)}


def _alike(picks: dict[str, Pick], fits: Sequence[Fit]) -> list[list[tuple[str, Fit]]]:
    """The selectors that chose a model, in groups with the same fit, which share a curve."""
    groups: dict[tuple[str, ...], list[tuple[str, Fit]]] = {}
    for (label, pick), fit in zip(picks.items(), fits, strict=True):
        if pick.model is not None:
            rounded = (f"{value:.6g}" for value in pick.coefficients.values())
            groups.setdefault((pick.model, *rounded), []).append((label, fit))
    return list(groups.values())


@np.errstate(all="ignore")
def figure(batch: Batch, picks: dict[str, Pick], number: int, tex: Mapping[str, str] | None, size: Any) -> Page:
    cell = batch.setting
    assert isinstance(cell, Cell)
    names = Names(cell.description["criteria"], tex)
    alike = _alike(picks, batch.fits)
    groups = alike[:_MOST_FITS]
    labels = []
    for group in groups:
        selectors = joined(", ", (names(label) for label, _ in group))
        labels.append(joined(": ", [selectors, picks[group[0][0]].model or ""]))
    coefficients = [picks[group[0][0]].coefficients for group in groups]
    for estimates in batch.estimates[:_MOST_FITS]:
        labels.append(names(estimates.layout.estimator.label))
        kept = zip(estimates.layout.names, estimates.values[:, 0], estimates.selected[:, 0], strict=True)
        coefficients.append({term: value for term, value, selected in kept if selected})
    remarks = [
        joined("", [f"Replication {number:,} at ", names.settings(cell.columns, brief=False), "."]),
        f"The true model is {either(cell.true_models.values())}." if cell.true_model else "",
        "Lines are predictions one step ahead." if cell.truth.series else "",
        "A term that is left out has no mark." if groups else "",
        f"Only {_MOST_FITS} of {len(alike)} fits are drawn." if len(alike) > _MOST_FITS else "",
    ]
    panels = list(_panels(cell, batch.context.sample, [group[0][1] for group in groups]))
    estimated = Coefficients(_true_coefficients(cell, batch), dict(enumerate(coefficients)))
    found = chart(joined(" ", remarks), labels, panels, estimated)
    with matplotlib.rc_context(STYLE):
        return next(pages_of(found, inches_of(size)))  # a small one may have no room for coefficients
