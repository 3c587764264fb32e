"""The tables, figures and page of small studies."""

import csv
import io
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image
from scipy import stats

import mcsel
from mcsel.reporting.choices import shares
from mcsel.reporting.digits import measured, rate
from mcsel.reporting.layout import spelled
from mcsel.reporting.methods import methods
from mcsel.reporting.summary import summarise

AWKWARD = ["<b>", "50%_a", "$x$", "_a", "a|b", "=1+1"]
REGRESSION = {"kind": "regression", "coefficients": [1, 1, 0]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def study(**spec):
        spec = {"name": "study", "seed": 1, "replications": 200} | spec
        return mcsel.run(spec, out=tmp_path_factory.mktemp("results"), workers=1, quiet=True)

    return study


@pytest.fixture(scope="module")
def awkward(run):
    names = ["sp", "pc", "gcv", "fpe", "naic", "aic"]
    criteria = ["aic", "aicc", "bic", "hq", "cp", "adj_r2"]
    criteria += [{"name": name, "label": label} for name, label in zip(names, AWKWARD, strict=True)]
    return run(
        name="<i>$n$ & σ", n=[12, 24, 60], dgp=REGRESSION | {"coefficients": [1, 1, 0, 0, 0, 0]}, keep="replications",
        candidates={"kind": "regression", "search": "all"}, criteria=criteria,
        scenarios={"$\\bad{$": {}, "[x] " + "long " * 15 + "name": {"sigma": 2}},
    )  # fmt: skip


@pytest.fixture(scope="module")
def nested(run):
    return run(n=[25, 50], dgp=REGRESSION, candidates={"kind": "regression"}, criteria=["aic", "cp", "loocv"])


@pytest.fixture(scope="module")
def estimators(run):
    return run(
        n=30, dgp={"kind": "regression", "coefficients": [1, 1], "x": {"trend": True}}, sweep={"rho": [0, 0.6]},
        estimators=["ols", "gls"], tests=["dw_bounds"], horizons="1..3",
    )  # fmt: skip


@pytest.fixture(scope="module")
def reported(run):
    results = run(n=20, dgp=REGRESSION, tests=[{"name": "durbin_watson", "label": "<b>"}], name="<i>")
    mcsel.report(results)
    return results


@pytest.fixture
def folder(reported, tmp_path):
    return shutil.copytree(reported.folder, tmp_path / "copy")


def curves(axes):
    return {line.get_label(): line.get_ydata() for line in axes.lines}


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.73456, 0.0444, "0.73 (0.04)"),
        (0.97, 0.01706, "0.970 (0.017)"),
        (-0.0001, 0.003, "0.000 (0.003)"),
        (1.2345e-7, 4.2e-9, "1.23e-7 (0.04e-7)"),
        (1.23456e9, 3.1e6, "1.235e9 (0.003e9)"),
        (12345.6, 310, "12300 (300)"),
        (1.0, 0.0, "1 (0)"),
        (2.5, np.nan, "2.5"),
        (np.nan, np.nan, "-"),
    ],
)
def test_digits_follow_the_error(value, error, text):
    assert spelled(measured(value, error)) == text


def test_a_rate_of_zero_or_one_shows_wilsons_bound():
    assert 0.03 < stats.binomtest(0, 100).proportion_ci(method="wilson").high < 0.04
    assert [spelled(rate(p, 0.0, 100)) for p in (0.0, 1.0)] == ["0.00 (<0.04)", "1.00 (>0.96)"]


def test_coverage_is_of_the_estimates_that_have_an_interval(run):
    results = run(n=20, dgp=REGRESSION, estimators=["ols"], level=0.999999)
    results.estimates[["failed_rate", "no_se_rate"]] = 0.1, 0.5  # which leaves 80 of the 200
    band = results.plot("coverage").axes[0].collections[0].get_segments()[0][:, 1]
    np.testing.assert_allclose(band, stats.binomtest(80, 80).proportion_ci(method="wilson"))


def test_marks_agree_with_a_paired_test_on_the_replications(awkward):
    grid, seen = summarise([awkward]).grids[0], set()
    for (_, cell), (_, entries) in zip(
        awkward.replications.groupby(["scenario", "n"], sort=False), grid.rows, strict=True
    ):
        right = (cell[awkward.success["criterion"].unique()] == "x1").astype(float).set_axis(grid.columns, axis=1)
        best = right.columns[right.sum() == right.sum().max()]
        for name, entry in zip(grid.columns, entries, strict=True):
            gaps = [right[one] - right[name] for one in best]
            close = any(gap.mean() <= 1.96 * gap.std(ddof=0) / np.sqrt(200) for gap in gaps)
            assert entry.mark == ("best" if name in best else "tied" if close else "")
            assert float(entry.value) == pytest.approx(right[name].mean(), abs=0.0051)
            seen.add(entry.mark)
    assert seen == {"best", "tied", ""}


@pytest.mark.parametrize("width", [80, 120])
def test_text_fits_the_terminal(awkward, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = mcsel.show(awkward, measure="success")
    assert max(map(len, text.splitlines())) <= width
    assert set(AWKWARD) <= set(text.split())
    assert len(re.findall(r"\([<>]?0\.\d+\)", text)) == 72


def test_labels_stay_text_in_markup(awkward):
    heading = next(line for line in mcsel.show(awkward, "Markdown").splitlines() if line.startswith("|"))
    assert heading.endswith(r"| &lt;b&gt; | 50%\_a | \$x\$ | \_a | a\|b | =1+1 |")
    page = mcsel.show(awkward, "HTML")
    headings = re.findall("<th>(.*?)</th>", re.sub("</?span>", "", page))
    assert [unescape(text) for text in headings[8:14]] == AWKWARD
    assert "<i>" not in page and "<th><b>" not in page


def test_csv_has_the_exact_numbers_and_no_formula(awkward, estimators):
    frame = pd.read_csv(io.StringIO(mcsel.show(awkward, "csv")))
    np.testing.assert_allclose(frame["mcse"], awkward.success["mcse"], rtol=1e-12)
    assert frame["criterion"][6:12].tolist() == [*AWKWARD[:-1], "'=1+1"]
    text = mcsel.show(estimators, "csv")
    assert len({len(row) for row in csv.reader(io.StringIO(text))}) == 1
    frame = pd.read_csv(io.StringIO(text))
    assert frame["table"].value_counts().to_dict() == {"estimates": 8, "tests": 2, "forecasts": 12}
    np.testing.assert_allclose(frame["bias"].dropna(), estimators.estimates["bias"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(awkward, estimators, tmp_path):
    fragment = "\n".join(mcsel.show(results, "latex") for results in (awkward, estimators))
    fragment += mcsel.show(awkward, "latex", measure="success,loss,fdr,size", transpose=True)
    assert r"50\%\_a" in fragment and r"\$x\$" in fragment and r"\textless{}b\textgreater{}" in fragment
    (tmp_path / "tables.tex").write_text(fragment, encoding="utf-8")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert not re.search(rb"Overfull|Float too large", done.stdout)


@pytest.mark.parametrize("transpose", [False, True])
def test_a_continued_table_keeps_each_cells_rows_in_one_float(run, transpose):
    criteria = ["aic", "aicc", "bic", "hq", "cp"]
    spec = {"n": "20..26", "sweep": {"sigma": [1, 2]}, "dgp": REGRESSION, "candidates": {"kind": "regression"}}
    results = run(**spec, criteria=criteria, replications=20)
    text = mcsel.show(results, "latex", measure="success,overfit,underfit,fpr,size", transpose=transpose)
    first, last = ("AIC &", "Cp &") if transpose else ("success rate &", "size &")
    bodies = re.findall(r"\\midrule(.*?)\\bottomrule", text, re.DOTALL)
    assert len(bodies) > 1 and sum(body.count(first) for body in bodies) == 14
    assert all(body.count(first) == body.count(last) for body in bodies)


def numbers(grid):
    return [[float(entry.value) for entry in entries] for _, entries in grid.rows]


def test_any_measures_share_a_table_that_can_be_turned(nested):
    values = nested.success.merge(nested.support)[["success_rate", "fpr"]].to_numpy().reshape(2, 3, 2)
    (plain,), (turned,) = (summarise([nested], "success, FPR", transpose).grids for transpose in (False, True))
    assert (plain.keys, plain.columns) == (["n", "measure"], ["AIC", "Cp", "LOOCV"])
    assert (turned.keys, turned.columns) == (["n", "criterion"], ["success rate", "FPR"])
    np.testing.assert_allclose(numbers(plain), values.transpose(0, 2, 1).reshape(4, 3), atol=0.0051)
    np.testing.assert_allclose(numbers(turned), values.reshape(6, 2), atol=0.0051)
    assert summarise([nested], "success", True).grids[0].columns == ["n = 25", "n = 50"]
    frame = pd.read_csv(io.StringIO(mcsel.show(nested, "csv", measure=["success", "fpr"])))
    np.testing.assert_allclose(frame[["success_rate", "fpr"]], values.reshape(6, 2))


def test_prediction_is_shown_beside_success(nested):
    assert [grid.name for grid in summarise([nested]).grids] == ["success_rate", "loss", "efficiency"]


def test_studies_are_joined_and_constant_columns_go_to_the_caption(run):
    spec = {"n": 25, "dgp": REGRESSION, "candidates": {"kind": "regression"}}
    studies = [
        run(**spec, name="a", criteria=["aic"]),
        run(**spec, name="b", criteria=["aic", "bic"], sweep={"sigma": [2]}),
    ]
    (grid,) = summarise(studies, "success").grids
    assert grid.title == "Success rate (n = 25, true model = x1)"
    assert (grid.keys, [keys for keys, _ in grid.rows]) == (["study", "sigma"], [["a", "-"], ["b", "2"]])
    assert grid.rows[0][1][1].value == "-"
    assert float(grid.rows[1][1][1].value) == pytest.approx(studies[1].success["success_rate"][1], abs=0.0051)
    assert pd.read_csv(io.StringIO(mcsel.show(studies, "csv")))["study"].tolist() == ["a", "b", "b"]


def test_risk_is_marked_by_its_paired_differences(run):
    criteria = ["aic", "bic", {"name": "gic", "formula": "3.3*k - 2*loglik"}, {"name": "empty", "formula": "k"}]
    results = run(n=25, dgp=REGRESSION, candidates={"kind": "regression"}, criteria=criteria, measures=["risk"])
    ((_, entries),) = summarise([results], "risk").grids[0].rows
    best = results.prediction.set_index("criterion")["risk"].idxmin()
    pairs = results.comparisons[results.comparisons["other"] == best].set_index("criterion")
    tied = pairs["risk_difference"] <= 1.96 * pairs["risk_difference_mcse"]
    expected = ["best" if name == best else "tied" * bool(tied[name]) for name in results.prediction["criterion"]]
    assert [entry.mark for entry in entries] == expected and set(expected) == {"best", "tied", ""}


def test_oracles_are_not_ranked(run):
    spec = {"n": 25, "dgp": REGRESSION, "candidates": {"kind": "regression"}, "measures": ["risk"]}
    plain = run(**spec, criteria=["aic", "bic"])
    told = run(**spec, criteria=["aic", "bic", "oracle"], selectors={"true": {"fixed": "Truth"}})
    for measure in ("success", "risk", "loss"):
        without, beside = (summarise([results], measure).grids[0] for results in (plain, told))
        marks = [entry.mark for entry in without.entries()]
        assert "best" in marks and [entry.mark for entry in beside.entries()] == [*marks, "", ""]
        assert "(oracle and true) are not ranked" in beside.note and "ranked" not in without.note


def test_every_selectors_true_model_is_named(run, nested):
    selectors = {"a": {"criterion": "bic", "candidates": {"kind": "regression"}}, "b": {"criterion": "bic"}}
    results = run(n=25, dgp=REGRESSION | {"coefficients": [1, 0, 9]}, selectors=selectors)
    for measure in (None, "overfit"):
        grid = summarise([results], measure).grids[0]
        assert "true model = x1+x2 or x2" in grid.title and "its own candidates" in grid.note
    assert "its own candidates" in summarise([nested, results], "success,loss").grids[0].note
    replay = mcsel.replay(results.folder, replication=1)
    assert re.search(r"\na +x1\+x2 +success +x1\+x2\nb +x2 +success +x2\n", str(replay))
    assert "The true model is x1+x2 or x2." in replay.plot().texts[-1].get_text()


def test_a_lone_method_goes_to_the_caption_of_a_turned_table(run):
    results = run(n=[25, 50], dgp=REGRESSION, candidates={"kind": "regression"}, criteria=["bic"])
    (grid,) = summarise([results], "loss,efficiency", transpose=True).grids
    assert grid.keys == ["n"] and grid.title == "Loss and efficiency (criterion = BIC)"


def test_six_criteria_fit_one_float_and_a_label_may_be_tex(run):
    labels = ["best subset with BIC", "lasso, one-error rule", "backward at 5%", "$mine$", "mine"]
    results = run(
        n=[20, 50, 100, 1000], dgp=REGRESSION, candidates={"kind": "regression"}, replications=2000,
        criteria=["aicc", *({"name": "bic", "label": label} for label in labels)], sweep={"sigma": [1, 2]},
        scenarios={"independent errors": {}, "autocorrelated errors": {"rho": 0.5}},
        tex={"mine": r"BIC$_\gamma$", "sigma": r"$\sigma$"},
    )  # fmt: skip
    text = mcsel.show(results, "latex", measure="success")
    assert text.count(r"\begin{table}") == 1 and r"\label{tab:study-success_rate}" in text
    assert all(part in text for part in (r"$\sigma$ & $n$", "AICc", r"\$mine\$", r"BIC$_\gamma$"))
    assert "gamma" not in mcsel.show(results, "markdown") and "aicc" in set(results.success["criterion"])
    with pytest.raises(mcsel.InputError, match="did you mean 'aic'"):
        run(n=20, dgp=REGRESSION, candidates={"kind": "regression"}, criteria=["aic"], tex={"AIC": "$A$"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"measure": "fdx"}, "no measure 'fdx'"),
        ({"measure": "risk"}, r"add `measures: \[risk\]`"),
        ({"measure": ""}, "name a measure"),
        ({"format": "csv", "transpose": True}, "can't be transposed"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused(nested, arguments, message):
    with pytest.raises(mcsel.InputError, match=message):
        mcsel.show(nested, **arguments)


def test_an_unknown_format_gets_a_suggestion(nested):
    with pytest.raises(mcsel.InputError, match="did you mean 'latex'"):
        mcsel.show(nested, "latx")


def test_showing_loads_no_heavy_library(nested):
    code = "import sys, mcsel; mcsel.show(sys.argv[1]); print({'matplotlib', 'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, nested.folder], text=True).strip() == "set()"


def test_without_a_true_model_prediction_is_shown(run):
    results = run(
        n=40, dgp={"kind": "arma", "ma": [0.8]}, candidates={"kind": "ar", "p": "0..3"}, criteria=["aic", "bic"],
        scenarios={"stationary": {}, "summed": {"integrated": True}},
    )  # fmt: skip
    loss, _, favourites = summarise([results]).grids
    expected = results.prediction["loss"][:2]
    assert "No candidate is the true model" in loss.note
    assert [float(entry.value) for entry in loss.rows[0][1]] == pytest.approx(list(expected), abs=0.005)
    assert loss.rows[0][1][expected.argmin()].mark == "best"
    chosen = results.selection.query("scenario == 'summed' and criterion == 'aic'").set_index("model")["count"]
    assert favourites.rows[0][0] == ["AIC", chosen.idxmax()] and favourites.title.endswith(
        "(scenario = summed, n = 40)"
    )
    assert set(results.plot()) == {"selection", "efficiency"}


def test_notes_tell_of_failures_and_of_the_arma_search(run, nested):
    assert summarise([nested]).notes == []
    short = run(n=3, dgp=REGRESSION, candidates={"kind": "regression"}, criteria=["aic"])
    assert (
        "failed, and so could not be chosen, in up to 100% of replications (x1+x2; n = 3)"
        in summarise([short]).notes[0]
    )
    mixed = run(n=30, dgp={"kind": "arma"}, candidates={"kind": "arma", "p": "0..1", "q": "0..1"}, criteria=["aic"])
    text = " ".join(summarise([mixed]).notes)
    assert f") in up to {100 * mixed.fits['boundary_rate'].max():g}%" in text
    assert "(starts: 0)" in text


def test_success_is_drawn_with_wilsons_band_and_the_f_distribution(nested):
    axes = nested.plot()["success"].axes[0]
    lines, n = curves(axes), np.array([25, 50])
    rates = nested.success.query("criterion == 'aic'")["success_rate"].tolist()
    assert list(lines["AIC"]) == rates
    np.testing.assert_allclose(lines["AIC: exact"], stats.f.cdf(np.expm1(2 / n) * (n - 3), 1, n - 3), atol=1e-4)
    np.testing.assert_allclose(lines["Cp: exact"], stats.f.cdf(2, 1, n - 3), atol=1e-4)
    assert "LOOCV: exact" not in lines
    corners = axes.collections[0].get_paths()[0].vertices
    interval = stats.binomtest(round(200 * rates[0]), 200).proportion_ci(method="wilson")
    np.testing.assert_allclose(np.unique(corners[corners[:, 0] == 25, 1]), interval)


def test_an_estimator_study_is_drawn_against_its_sweep(estimators):
    figures = estimators.plot()
    assert list(figures) == ["bias", "rmse", "coverage", "histograms", "power", "forecast"]
    slope = figures["rmse"].axes[1]
    assert (slope.get_title(), slope.get_xlabel()) == ("x1", "rho")
    assert curves(slope)["ols: exact"][0] == pytest.approx(np.sqrt(12 / (30**3 - 30)))
    np.testing.assert_allclose(curves(slope)["gls"], curves(slope)["gls: exact"], rtol=0.15)
    np.testing.assert_allclose(curves(figures["forecast"].axes[1])["gls: limit as n grows"], [1, 1.36, 1.4896])
    region = figures["power"].axes[0].collections[0].get_paths()[0].vertices
    assert region[:, 1].max() == pytest.approx(estimators.tests.eval("rejection_rate + inconclusive_rate").max())


def test_labels_stay_text_in_figures(awkward):
    figure = awkward.plot()["success"]
    assert figure._repr_png_().startswith(b"\x89PNG")  # as mathematics, the scenario's name would raise
    assert {label.replace("$", r"\$") for label in AWKWARD} <= {text.get_text() for text in figure.findobj(Text)}


def test_rare_models_share_a_row(awkward):
    frame = awkward.selection[awkward.selection["scenario"] == "$\\bad{$"]
    rates, true = shares(frame, "n")
    assert (len(rates), rates.index[-1]) == (13, "20 others")
    np.testing.assert_allclose(rates.sum(), 1)
    assert true.index[true.any(axis=1)].tolist() == ["x1"]
    assert (
        rates.loc["x1", ("bic", 60)] == awkward.success.query("criterion == 'bic' and n == 60")["success_rate"].iloc[0]
    )


def test_methods_state_the_design(nested):
    text = methods(nested)
    for fact in ("(1, 1, 0)", "25 and 50", "3 nested regressions", "aic, cp and loocv", "200 replications", "seed 1"):
        assert fact in text
    assert f"numpy {np.__version__}" in text and "No fit failed" in text


def test_the_page_stands_alone(reported):
    page = (reported.folder / "report.html").read_text(encoding="utf-8")
    assert not re.search(r'(src|href)="(?!data:|#)|<script|<i>|<b>', page)
    for image in (b64decode(re.search('base64,(.*?)"', page)[1]), (reported.folder / "figures/power.png").read_bytes()):
        Image.open(io.BytesIO(image)).verify()
    assert (reported.folder / "figures/power.pdf").read_bytes().startswith(b"%PDF")


def test_the_page_opens_with_the_question_and_the_main_table(tmp_path):
    spec = tmp_path / "asks.yaml"
    spec.write_text(
        "# asks.yaml\n# Is <it> so?\nn: 20\ndgp: {kind: regression, coefficients: 1}\ntests: durbin_watson\n# No?"
    )
    page = mcsel.report(mcsel.run(spec, tmp_path / "out", workers=1, quiet=True)).read_text(encoding="utf-8")
    assert page.index("<h1>Is &lt;it&gt; so?</h1>") < page.index("<table>") < page.index("<img")


@pytest.mark.parametrize("name", ["report.html", "figures/power.png", "figures/power.pdf"])
@pytest.mark.parametrize("edited", [False, True])
def test_someone_elses_file_is_refused(folder, name, edited):
    content = (folder / name).read_bytes() * edited + b"mine"
    (folder / name).write_bytes(content)
    with pytest.raises(mcsel.InputError, match=name.split("/")[-1]):
        mcsel.report(folder)
    assert (folder / name).read_bytes() == content


def test_only_our_stale_figures_are_removed(folder):
    figures = folder / "figures"
    shutil.copy(figures / "power.png", figures / "kept.png")
    (figures / "success.pdf").write_text("mine")
    spec = {"name": "next", "seed": 1, "replications": 20, "n": 20, "dgp": REGRESSION, "estimators": ["ols"]}
    mcsel.report(mcsel.run(spec, out=folder, workers=1, quiet=True))
    ours = {f"{name}.{kind}" for name in ("bias", "rmse", "coverage", "histograms") for kind in ("png", "pdf")}
    assert {path.name for path in figures.iterdir()} == ours | {"kept.png", "success.pdf"}
