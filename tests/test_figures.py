"""Figures on request: their contents, and that nothing in them is clipped or overlaps."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.legend import Legend
from PIL import Image
from scipy import ndimage, stats
from typer.testing import CliRunner

import mcsel
from mcsel.cli import app
from mcsel.reporting import report_images
from mcsel.reporting.canvas import STYLE, literal, series_style, shade
from mcsel.reporting.figures import makers
from mcsel.reporting.frames import flat, in_axes
from mcsel.reporting.histograms import rebinned
from mcsel.reporting.pages import page_of
from mcsel.reporting.request import Request

COLUMN = (3.4, 2.6)
DGP = {"kind": "regression", "coefficients": [1, 1, 0.4, 0, 0]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = {
        "name": "study", "replications": 200, "n": [20, 40, 400], "dgp": DGP, "sweep": {"sigma": [0.5, 1, 2000]},
        "candidates": {"kind": "regression"}, "criteria": ["aic", "aicc", "bic", "hq"],
        "selectors": {"the full model, whatever the data say": {"fixed": "full"}, "$mine$": {"fixed": "x1"}},
        "baseline": "aic", "estimators": ["ols"], "tests": ["dw_bounds"], "horizons": [1, 2],
        "tex": {"sigma": r"$\sigma$", "hq": r"HQ$_2$", "aicc": r"\textsc{aicc}"},
    }  # fmt: skip
    return mcsel.run(spec, tmp_path_factory.mktemp("study"), workers=1, quiet=True)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    spec = {
        "name": "many", "replications": 20, "n": [20, 30, 40, 50], "dgp": DGP, "estimators": ["ols"],
        "sweep": {"rho": [0, 0.2, 0.4, 0.6], "sigma": "1..5"}, "candidates": {"kind": "regression"},
        "criteria": ["aic"],
    }  # fmt: skip
    return mcsel.run(spec, tmp_path_factory.mktemp("many"), workers=1, quiet=True)


def titles(figure):
    return [axes.get_title() for axes in figure.axes]


def curves(axes):
    return {line.get_label(): np.array(line.get_xydata()).T for line in axes.lines}


def assert_tidy(figure):
    """By the extents of every text, legend and panel as they are drawn."""
    FigureCanvasAgg(figure).draw()
    parts = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        parts += [axes.patch, axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        parts += [child for child in axes.get_children() if isinstance(child, Legend)]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = [tick for tick in axis.get_major_ticks() + axis.get_minor_ticks() if low <= tick.get_loc() <= high]
            parts += [label for tick in ticks for label in (tick.label1, tick.label2)]
    shown = [part for part in parts if part.get_visible() and getattr(part, "get_text", lambda: "a box")()]
    boxes = [(part, part.get_window_extent().padded(-0.5)) for part in shown]
    for part, box in boxes:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), part
    for (one, first), (other, second) in combinations(boxes, 2):
        assert not first.overlaps(second), (one, other)


def test_the_check_sees_clipping_and_overlap(study):
    for spoil in (lambda figure: figure.set_size_inches(2, 1.5), lambda figure: figure.text(0.5, 0.6, "on the panel")):
        spoil(figure := study.plot("success", where={"sigma": 1}, size=COLUMN))
        with pytest.raises(AssertionError):
            assert_tidy(figure)


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("success", {"sigma": [0.5, 1]}),
        ("selection", {"sigma": 1}),
        ("misfit", {"sigma": 1}),
        ("positives", {"sigma": 1}),
        ("inclusion", {"sigma": 1, "n": 20}),
        ("risk", {"n": 20}),
        ("curve", {"sigma": 1, "n": 20}),
        ("rmse", {"term": "x1"}),
        ("histograms", {"sigma": 2000, "n": 20, "term": ["x1", "x2"]}),
        ("power", {"n": 20}),
    ],
)
def test_a_figure_fits_a_journals_column(study, name, where):
    figure = study.plot(name, where=where, size=COLUMN)
    assert tuple(figure.get_size_inches()) == COLUMN
    assert_tidy(figure)


@pytest.mark.parametrize("name", ["success", "selection"])
def test_a_figure_goes_into_an_axes(study, name):
    figure = Figure(figsize=COLUMN, layout="constrained")
    assert study.plot(name, where={"sigma": 1}, ax=figure.subplots()) is figure
    assert figure.axes[0].get_legend()
    assert_tidy(figure)


def test_a_heat_map_in_an_axes_names_every_row(run):
    selectors = {f"criterion {name}": {"criterion": name} for name in ("aic", "aicc", "bic", "hq", "cp")}
    results = run({"n": [20, 100], "dgp": DGP | {"regressors": 6}, "selectors": selectors}, replications=50)
    axes, _ = Figure(figsize=(7, 3), layout="constrained").subplots(1, 2)
    results.plot("selection", ax=axes)
    assert len(axes.get_yticks()) == axes.get_ylim()[0]


def test_a_figure_without_a_size_is_tidy_too(study):
    assert_tidy(study.plot("bias", where={"term": ["x1", "x2"]}))


def test_a_saved_figure_explains_itself(study):
    figure = study.plot("selection", where={"sigma": 1})
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["10%", "50%", "90%", "true model"]
    assert figure.texts[0].get_text().endswith(r"replications that chose the model. $\sigma$ = 1; 200 replications.")


def test_only_labels_that_opt_in_are_tex(study):
    legend = study.plot("success", where={"sigma": 1}).legends[0]
    texts = [text.get_text() for text in legend.get_texts()]
    assert texts[:4] == ["AIC", "AICc", "BIC", "HQ$_2$"] and texts[5] == r"\$mine\$"


def test_wrapped_text_keeps_its_tex_and_its_settings_whole(study):
    note = study.plot("positives", where={"sigma": 1}, size=(2.6, 2.6)).texts[-1].get_text()
    assert "\n" in note and r"$\sigma$ = 1;" in note
    assert literal("costs $1 or $2 where n = 40", 1.4, 2).splitlines() == [r"costs \$1 or \$2 where", "n = 40"]


def test_a_log_scale_has_two_ticks_and_every_band(run):
    dgp = {"kind": "polynomial", "mean": "exp(-x^2)*cos(a*x)", "x": {"kind": "uniform", "low": -2, "high": 2}, "snr": 3}
    fits = {"candidates": {"kind": "polynomial", "degree": "0..10"}, "criteria": ["aic", "bic"], "measures": ["risk"]}
    results = run(fits, n=[25, 100], dgp=dgp, sweep={"a": [1, 3]}, replications=400, seed=3)
    risks = results.prediction
    assert (risks.risk < 1.96 * risks.risk_mcse).any()
    for axes, (_, rows) in zip(results.plot("risk").axes, risks.groupby("n"), strict=True):
        low, high = axes.get_ylim()
        assert axes.get_yscale() == "log" and sum(low <= tick <= high for tick in axes.get_yticks()) >= 2
        heights = np.concatenate([path.vertices[:, 1] for path in axes.collections[0].get_paths()])
        assert np.isclose(heights[:, None], (rows.risk + 1.959964 * rows.risk_mcse).to_numpy()).any(axis=0).all()


def test_where_takes_an_array(study):
    assert titles(study.plot("risk", where={"n": study.success["n"].unique()[:2]})) == ["n = 20", "n = 40"]


def test_subsets_too_long_for_their_axis_are_written_as_numbers(run):
    dgp = {"kind": "regression", "coefficients": {"x1..x4": 2, "x6": 2, "x8": 2, "x10": 2}}
    results = run({"n": 50, "dgp": dgp, "selectors": {"a": {"fixed": "truth"}, "b": {"fixed": "1"}}}, replications=2)
    for size, names in ((COLUMN, {"1–4,6,8,10", "none"}), ((7, 3), {"x1+…+x4+x6+x8+x10", "1"})):
        assert names <= {text.get_text() for text in results.plot("selection", size=size).axes[0].get_yticklabels()}


def test_any_measure_along_any_column(study):
    (axes,) = study.plot(measure="fdr", x="sigma", where={"n": "40", "criterion": ["AIC", "bic"]}).axes
    rows = study.support.query("n == 40 and criterion == 'bic'")
    assert list(curves(axes)) == ["AIC", "BIC"] and axes.get_ylabel() == "FDR"
    np.testing.assert_array_equal(curves(axes)["BIC"], rows[["sigma", "fdr"]].T)
    assert axes.lines[1].get_color() == series_style(2)["color"]  # as when AICc is drawn too


def test_a_figure_says_whose_measure_is_meant(study):
    where = {"n": 40, "sigma": 1}
    (axes,) = study.plot("inclusion", measure="bias", where=where).axes
    expected = study.inclusion.query("n == 40 and sigma == 1 and criterion == 'bic'")["bias"]
    np.testing.assert_array_equal(curves(axes)["BIC"][1], expected)
    assert study.plot("risk", where={"n": 40}).axes[0].get_xlabel() == r"$\sigma$"


def test_theory_along_many_sample_sizes_is_one_exact_line(run):
    spec = {"n": "10..40", "dgp": DGP | {"coefficients": [1, 1, 0]}, "candidates": {"kind": "regression"}}
    n, chance = curves(run(spec, criteria=["cp"], replications=8).plot("success").axes[0])["Cp: exact"]
    assert (n[0], n[-1], len(n)) == (10, 40, 8)
    np.testing.assert_allclose(chance, stats.f.cdf(2, 1, n - 3), atol=1e-4)


def test_positives_run_along_n(study):
    (axes,) = study.plot("positives", where={"sigma": 1}).axes
    rows = study.support.query("sigma == 1 and criterion == 'aic'")
    np.testing.assert_array_equal(curves(axes)["AIC"], rows[["false_positives", "true_positives"]].T)
    assert list(axes.lines[-1].get_ydata()) == [2, 2]


def test_a_histogram_is_a_density_beside_its_normal_curve(study):
    lines = curves(study.plot("histograms", where={"n": 400, "sigma": 1, "term": "x1"}).axes[0])
    row = study.estimates.query("n == 400 and sigma == 1 and term == 'x1'").iloc[0]
    assert np.trapezoid(*lines["ols"][::-1]) == pytest.approx(1)
    x, density = lines["ols: normal"]
    np.testing.assert_allclose(density, stats.norm.pdf(x, 1 + row["bias"], row["empirical_se"]))


def test_an_n_that_follows_from_a_sweep_makes_no_panels(run):
    results = run({"n": "10*k", "dgp": DGP, "candidates": {"kind": "regression"}, "criteria": ["aic", "bic"]},
                  sweep={"k": [2, 4]}, replications=20)  # fmt: skip
    assert [[axes.get_xlabel() for axes in results.plot("success", x=x).axes] for x in (None, "n")] == [["k"], ["n"]]
    assert "| criterion | k = 2, n = 20 | k = 4, n = 40 |" in mcsel.show(results, "markdown", transpose=True)
    assert len(results.plot("inclusion").axes) == 2  # which the short form draws only when asked


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"figure": "sucess"}, "did you mean 'success'"),
        ({"measure": "fdx"}, "no measure 'fdx'"),
        ({"measure": "fdr,bias"}, "one at a time"),
        ({"figure": "success", "x": "term"}, "can't have term on its x axis"),
        ({"figure": "success", "where": {"n": 30}}, "n is never 30"),
        ({"figure": "success", "where": {"sigme": 1}}, "did you mean 'sigma'"),
        ({"figure": "success", "size": (340, 260)}, "in inches"),
        ({"figure": "success", "size": 3}, "a width and a height"),
        ({"figure": "support", "size": COLUMN}, "21 panels and the legend don't fit"),
        ({"figure": "success_1", "ax": Figure().subplots()}, "not a page"),
        ({"figure": "success", "ax": Figure().subplots()}, "takes one panel, not 3"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(study, arguments, message):
    with pytest.raises(mcsel.InputError, match=message):
        study.plot(**arguments)


def test_the_command_replaces_only_its_own_file(study, tmp_path):
    def plot(path):
        line = ["plot", study.folder, "success", "--where", "sigma=1", "--size", "3.4x2.6", "--out", path]
        return CliRunner().invoke(app, list(map(str, line)))

    path = tmp_path / "figure.pdf"
    assert plot(path).exit_code == plot(path).exit_code == 0
    assert b"/MediaBox [ 0 0 244.8 187.2 ]" in path.read_bytes() and b"/Type3" not in path.read_bytes()
    path.write_text("mine")
    assert "not a file that mcsel wrote" in str(plot(path).exception) and path.read_text() == "mine"


def test_only_a_figure_of_one_page_has_fonts(run):
    results = run({"n": "20..32", "dgp": DGP, "tests": "durbin_watson"}, sweep={"rho": [0, 0.5]}, replications=20)
    mcsel.report(results)
    pdfs = {path.name: path.read_bytes() for path in results.folder.glob("figures/*.pdf")}
    assert sorted(pdfs) == ["power.pdf", "power_2.pdf"] and not any(b"/BaseFont" in pdf for pdf in pdfs.values())
    with Image.open(results.folder / "figures/power_2.png") as picture:
        assert picture.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    mcsel.report(mcsel.run({"n": 20, "dgp": DGP, "tests": "durbin_watson"}, results.folder, workers=1, quiet=True))
    (pdf,) = results.folder.glob("figures/*.pdf")
    assert b"/CIDFontType2" in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()


@pytest.mark.parametrize("size", [None, (5, 4)])
def test_every_page_that_plot_lists_can_be_named(run, size):
    results = run({"n": "20..32", "dgp": DGP, "tests": "durbin_watson"}, sweep={"rho": [0, 0.5]}, replications=20)
    *_, (name, listed) = pages = results.plot(size=size).items()
    assert name == f"power_{len(pages)}"
    assert titles(results.plot(name, size=size)) == titles(listed) and titles(listed)[-1] == "n = 32"
    with pytest.raises(mcsel.InputError, match=f"no page 9, as the last is {len(pages)}"):
        results.plot("power_9", size=size)


def points_in_strips(axes, label, values):
    """A line's heights, by the label of the strip that each lies in and by its place across that."""
    (x, y), found = curves(axes)[label], {}
    for middle, text in zip(axes.get_xticks(), axes.get_xticklabels(), strict=True):
        for step, value in enumerate(values):
            (found[text.get_text(), value],) = y[x == middle + step - (len(values) - 1) / 2]
    return found


def test_strips_hold_every_cell_under_its_label(many):
    assert_tidy(figure := many.plot("rmse"))
    assert titles(figure) == ["intercept", "x1", "x2", "x3", "x4"] and figure.axes[-1].get_xlabel() == "rho, n"
    assert "Across each strip, sigma is 1, 2, 3, 4 and 5." in figure.texts[-1].get_text()
    rows = many.estimates.query("term == 'x4'").itertuples()
    expected = {(f"{row.rho:g}, {row.n}", row.sigma): row.rmse for row in rows}
    assert points_in_strips(figure.axes[-1], "ols", range(1, 6)) == expected
    assert np.isnan(curves(figure.axes[-1])["ols"][1]).sum() == 15  # no line joins two of the 16 strips
    assert len(figure.axes[-1].collections[0].get_paths()[0].to_polygons()) == 16  # and each has its band


def test_inclusion_of_many_cells_has_a_panel_for_each_term(many):
    figure = many.plot("inclusion")
    assert titles(figure) == ["x1 (true)", "x2 (true)", "x3", "x4"]
    rows = many.inclusion.query("term == 'x4'").itertuples()
    expected = {(f"{row.rho:g}, {row.n}", row.sigma): row.rate for row in rows}
    assert points_in_strips(figure.axes[-1], "AIC", range(1, 6)) == expected


def test_many_histograms_are_columns_of_shades(run):
    results = run({"n": "100..139", "dgp": DGP | {"coefficients": [1, 1]}, "estimators": ["ols"]}, replications=4000)
    assert_tidy(figure := results.plot("histograms"))
    axes = figure.axes[-1]
    assert [text.get_text() for text in axes.get_xticklabels()] == [f"{n} to {n + 9}" for n in range(100, 140, 10)]
    rows = results.estimates.query("term == 'x1'")
    np.testing.assert_allclose(curves(axes)["truth"][1], -rows["bias"] / rows["empirical_se"])
    (image,) = axes.findobj(BboxImage)
    red = image.get_array()[..., 0].astype(float)
    assert (red[:, 10::11] == 255).all()  # the gaps
    normal = 255 * shade(stats.norm.pdf(np.linspace(-4, 4, 67)[1::2]) / 0.8)[:, 0]
    np.testing.assert_allclose(np.delete(red, np.s_[10::11], axis=1).mean(axis=1)[4:-4], normal[4:-4], atol=4)


def test_bins_are_shared_out_among_new_ones():
    low, high = np.array([-np.inf, 0, 3, 4]), np.array([0, 2, 4, np.inf])  # from 2 to 3 there is none
    found = rebinned(low, high, np.array([1.0, 4, 2, 3]), np.array([-1, 1, 3.5, 5.5]))
    np.testing.assert_allclose(found, [0.2 / 2, 0.3 / 2.5, 0.1 / 2])


def test_workers_draw_the_same_report(run, monkeypatch):
    results = run({"n": "20..32", "dgp": DGP, "tests": "durbin_watson"}, sweep={"rho": [0, 0.5]}, replications=20)
    with rc_context({"font.family": "serif"}):
        alone = mcsel.report(results).read_bytes()
        monkeypatch.setattr(report_images, "_PAGES_A_WORKER", 1)
        assert mcsel.report(results).read_bytes() == alone


@pytest.mark.parametrize("name", ["success", "selection", "inclusion", "risk", "histograms", "power"])
def test_a_page_looks_the_same_without_axes(study, name):
    def ink(mount):
        canvas = FigureCanvasAgg(page_of(chart, chart.panels[:2], mount=mount))
        canvas.draw()
        return 255.0 - np.asarray(canvas.buffer_rgba())[..., :3]

    chart = makers(study)[name][1](Request(study))
    with rc_context(STYLE):
        one, other = ink(in_axes), ink(flat)
    for first, second in ((one, other), (other, one)):  # text may lie a pixel or two apart
        assert (first - ndimage.maximum_filter(second, (5, 5, 1))).max() < 170
    assert one.sum() == pytest.approx(other.sum(), rel=0.05)


def test_a_character_that_the_font_lacks_is_written_as_its_code():
    assert literal("é 中 $") == r"é U+4E2D \$"


def test_replay_draws_the_data_the_truth_and_the_fit(tmp_path):
    spec = {"n": 30, "dgp": {"kind": "polynomial", "coefficients": [1, 0, 2]}, "criteria": ["aic", "bic"]}
    found = mcsel.replay(spec | {"candidates": {"kind": "polynomial", "degree": "1..2"}}, plot=tmp_path / "one.png")
    assert_tidy(figure := found.plot(COLUMN))
    lines, data = curves(figure.axes[0]), found.data.sort_values("x1")
    np.testing.assert_array_equal(lines["data"], data[["x1", "y"]].T)
    np.testing.assert_allclose(lines["truth"][1], 1 + 2 * lines["truth"][0] ** 2)
    x, fitted = lines["AIC, BIC: poly(2)"]
    np.testing.assert_allclose(fitted, np.polyval(np.polyfit(data["x1"], data["y"], 2), x))
    np.testing.assert_array_equal(curves(figure.axes[1])["truth"][1, ::3], [1, 0, 2])
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")


def test_replay_draws_several_regressors_against_the_true_mean():
    found = mcsel.replay({"n": 30, "dgp": DGP, "selectors": {"one": {"fixed": "x1"}}})
    lines, data = curves(found.plot().axes[0]), found.data.eval("mean = 1 + x1 + 0.4*x2").sort_values("mean")
    np.testing.assert_allclose(lines["data"], data[["mean", "y"]].T)
    np.testing.assert_allclose(lines["one: x1"][1], np.polyval(np.polyfit(data["x1"], data["y"], 1), data["x1"]))


def test_replay_draws_a_vars_predictions():
    spec = {"n": 60, "dgp": {"kind": "var", "ar": [[[0.8, 0.1], [0, 0.7]]]}, "criteria": ["bic"]}
    found = mcsel.replay(spec | {"candidates": {"kind": "var", "p": "0..1"}})
    y, (_, second, coefficients) = found.data.to_numpy(), found.plot().axes
    past = np.column_stack([np.ones(59), y[:-1]])
    np.testing.assert_allclose(curves(second)["BIC: var(1)"][1, 1:], past @ np.linalg.lstsq(past, y[1:, 1])[0])
    np.testing.assert_array_equal(curves(coefficients)["truth"][1, ::3], [0, 0.8, 0.1, 0, 0, 0.7])
    np.testing.assert_allclose(curves(second)["truth"][1, 1:], 0.7 * y[:-1, 1])


def test_replay_draws_an_integrated_series_true_predictions():
    found = mcsel.replay({"n": 30, "dgp": {"kind": "arima", "ar": [0.5], "d": 1, "constant": 2}, "tests": ["kpss"]})
    y = found.data["y"].to_numpy()
    np.testing.assert_allclose(curves(found.plot().axes[0])["truth"][1, 2:], y[1:-1] + 1 + 0.5 * np.diff(y)[:-1])
