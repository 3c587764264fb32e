"""Formulas, factors and interactions in one's own data, and what `select` does unasked."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import cli_json, r_answer

import mcsel

RIGHT = "a * g + log(b) + poly(c, 2) + g * C(h) + a:log(b)"
FORMULA = f"log(y) ~ {RIGHT}"
SEEDS = range(1, 13)


def data(seed, n=90):
    """As in reference/formulas.R."""
    u = np.array([(seed := seed * 48271 % 2147483647) / 2147483647 for _ in range(6 * n)]).reshape(6, n)
    g = (3 * u[3]).astype(int)
    h = 1 + (np.where(g == 2, 2, 3) * u[4]).astype(int)
    z = 0.4 * u[0] + 0.2 * u[1] + 0.3 * u[0] * (g == 1) + 0.1 * (h == 2) + u[5]
    columns = {"y": np.exp(z), "ill": z > 0.9, "a": u[0], "b": u[1] + 1, "c": u[2], "g": np.array([*"pqr"])[g], "h": h}
    return pd.DataFrame(columns)


def from_r(name):
    return r_answer(name, "formulas")


def test_stepwise_ends_where_r_does():
    selectors = {way: {"stepwise": way, "criterion": "aic"} for way in ("forward", "backward", "both")}
    selectors |= {
        "both_bic": {"stepwise": "both", "criterion": "bic"},
        "tested": {"stepwise": "backward", "alpha": 0.15},
    }
    found = [mcsel.select(data(seed), formula=FORMULA, selectors=selectors) for seed in SEEDS]
    for label in list(selectors)[:-1]:
        np.testing.assert_allclose([one.picks[label].details["score"] for one in found], from_r(label), rtol=1e-11)
    fits = [one.fitted[one.chosen["tested"]].problem.ols for one in found]
    np.testing.assert_allclose([90 - fit.df + fit.rss[0] / 1000 for fit in fits], from_r("tested"), rtol=1e-12)


def test_all_subsets_are_those_that_keep_their_main_effects():
    found = mcsel.select(data(1), formula=FORMULA)
    np.testing.assert_allclose(np.sort(found.table.aic), from_r("every"), rtol=1e-11)
    assert found.chosen["aic"] == found.table.model[found.table.aic.idxmin()]
    assert "g[r]:h[3]" in " ".join(found.notes)


@pytest.mark.parametrize("search", ["nested", "forward", "backward"])
def test_a_path_has_whole_terms_and_their_own_fits(search):
    every = mcsel.select(data(2), formula=FORMULA).table.set_index("model")
    path = mcsel.select(data(2), formula=FORMULA, search=search).table
    assert [model.count("+") for model in path.model] == [0, *range(8)]
    np.testing.assert_allclose(path[["k", "rss"]], every.loc[path.model, ["k", "rss"]], rtol=1e-11)


def test_a_long_list_agrees_with_lstsq():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 10)), columns=[*"yabcdefijk"]).assign(g=data(1).g)
    table = mcsel.select(frame, "y", model="regression").table
    assert len(table) == 1024
    for row in table[1::97].itertuples():
        x = pd.get_dummies(frame[row.model.split("+")], drop_first=True).assign(one=1).to_numpy(float)
        assert (row.rss, row.k) == pytest.approx((np.linalg.lstsq(x, frame.y)[1][0], x.shape[1] + 1), rel=1e-11)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_an_average_with_factors_is_that_of_its_models(family):
    frame = data(1).assign(
        y=lambda d: 1.0 * d.ill, k=lambda d: np.where(d.g == "r", "r", np.where(d.c > 0.5, "u", "v"))
    )
    table = mcsel.select(frame, "y", "a,g,k", family=family, criteria="aic").table
    weights = np.exp((table.aic.min() - table.aic) / 2)
    candidates = {"kind": "regression", "search": "all", "family": family}
    found = mcsel.select(frame, "y", "a,g,k", selectors={"it": {"candidates": candidates, "average": "aic"}})
    expected = 0
    for model, weight in zip(table.model, weights / weights.sum(), strict=True):
        x = pd.get_dummies(frame.assign(**{"1": 1})[list(dict.fromkeys(["1", *model.split("+")]))]).to_numpy(float)
        x = np.linalg.svd(x, full_matrices=False)[0][:, : np.linalg.matrix_rank(x)]
        expected += weight * x @ sm.GLM(frame.y, x, getattr(sm.families, family.title())()).fit().params
    np.testing.assert_allclose(found.fits[0].mean(found.context.sample)[0], expected, atol=1e-6)


def test_always_and_max_terms_take_whole_terms():
    table = mcsel.select(data(1), formula=FORMULA, always="a:g, poly(c,2)", max_terms=1).table
    assert table.model.tolist() == ["a+g+poly(c, 2)+a:g", "a+g+log(b)+poly(c, 2)+a:g", "a+g+poly(c, 2)+h+a:g"]
    fixed = mcsel.select(data(1), formula=FORMULA, selectors={"it": {"fixed": "log(b) + C(h)"}})
    assert list(fixed.picks["it"].coefficients) == ["intercept", "log(b)", "h[2]", "h[3]"]


@pytest.mark.parametrize("way", [{}, {"search": "forward"}, {"search": "backward"}, {"stepwise": "both"}])
def test_degenerate_choices(way):
    assert set(mcsel.select(data(1), formula="y ~ a * g", always="a:g", **way).chosen.values()) == {"a+g+a:g"}
    exact = data(1).assign(y=lambda d: (d.g == "q") + 2.0)
    assert set(mcsel.select(exact, formula="y ~ a * g", **way).chosen.values()) == {"g"}
    assert set(mcsel.select(data(1), formula="y ~ a + g + I(2 * a)", always="g", **way).chosen.values()) == {"a+g"}


def test_factors_that_share_a_level_count_it_once():
    frame = data(1).assign(k=lambda d: np.where(d.g == "r", "r", np.where(d.c > 0.5, "u", "v")))
    frame["y"] += 3 * (frame.k == "u") + 3 * (frame.g == "q")
    found = mcsel.select(frame, "y", "g,k", criteria="bic")
    assert found.chosen == {"bic": "g+k"} and found.table.k.tolist() == [2, 4, 4, 5]
    assert np.isfinite(list(found.se["g+k"].values())).tolist() == [True] * 4


def test_a_rare_level_doesnt_bar_its_factor_from_folds_or_resamples():
    frame = data(1).assign(y=lambda d: d.y + 5 * (d.g == "q"))
    frame.loc[0, "g"] = "rare"
    found = mcsel.select(frame, "y", "g,c", criteria="cv,bic", bootstrap=20).to_dict()
    assert found["chosen"]["cv"].startswith("g") and found["inclusion"]["bic"]["g[rare]"] == 1


@pytest.mark.parametrize(("model", "rows"), [("regression", ["a", "g"]), ("lasso", ["a", "g[q]", "g[r]"])])
def test_the_bootstrap_prints_one_row_for_a_factor_that_is_taken_whole(model, rows):
    found = mcsel.select(data(1), "y", "a,g", model=model, criteria="aic", bootstrap=20)
    _, (_, *table), *_ = found.bootstrap.blocks(found.chosen)
    assert [row[0] for row in table] == rows and float(table[-1][1]) == found.bootstrap.inclusion["aic"]["g[r]"]


def test_reliability_and_its_spec_keep_the_groups(tmp_path):
    found = mcsel.select(
        data(1), formula="y ~ a * g", criteria="bic", reliability=64, workers=1, save_spec=tmp_path / "s.yaml"
    )
    results = mcsel.run(tmp_path / "s.yaml", tmp_path / "out", workers=1, quiet=True)
    assert results.success.success_rate.item() == found.reliability[0]["success_rate"]
    assert results.selection.model.tolist() == ["1", "x1", "g", "x1+g", "x1+g+a:g"]


def test_logistic_searches_agree_with_r():
    glm = {"kind": "regression", "family": "binomial"}
    selectors = {way: {"candidates": glm, "stepwise": way, "criterion": "aic"} for way in ("forward", "both")}
    selectors["tested"] = {"candidates": glm, "stepwise": "backward", "alpha": 0.15}
    found = [mcsel.select(data(seed), formula=f"ill ~ {RIGHT}", selectors=selectors) for seed in SEEDS]
    for way in ("forward", "both"):
        np.testing.assert_allclose([one.picks[way].details["score"] for one in found], from_r(f"{way}_binomial"), 1e-6)
    paths = [one.fits[-1].path for one in found]
    np.testing.assert_allclose([one.df[0, 0] + one.rss[0, 0] / 1000 for one in paths], from_r("tested_binomial"), 1e-8)
    every = mcsel.select(data(1), formula=f"ill ~ {RIGHT}", family="binomial")
    np.testing.assert_allclose(np.sort(every.table.aic), from_r("every_binomial"), rtol=1e-6)


def test_the_lasso_says_that_it_takes_each_column_by_itself():
    found = mcsel.select(data(1), formula="y ~ a * g", model="lasso", criteria="bic")
    assert "a:g[q]" in found.chosen["bic"] and "each column by itself" in str(found)


def test_regress_agrees_with_lm(tmp_path):
    data(1).rename(columns={"b": "b.c", "a": "log a"}).to_csv(path := tmp_path / "d.csv", index=False)
    fit = cli_json("regress", path, "--formula", "log(y) ~ `log a` * g + C(h) + I(b.c^2)", "--json")
    names = ["intercept", "log a", "g[q]", "g[r]", "h[2]", "h[3]", "I(b.c^2)", "log a:g[q]", "log a:g[r]"]
    assert list(fit["coefficients"]) == names
    np.testing.assert_allclose([*fit["coefficients"].values(), *fit["se"].values()], from_r("coefficients"), rtol=1e-9)


def test_a_forecast_keeps_the_levels_centres_and_knots_that_were_fitted():
    formula = "y ~ poly(a, 2) * g + scale(b) + C(h) + bs(c, df=4)"
    rows = pd.DataFrame(mcsel.regress(data(1), formula=formula, forecast=data(1)[2:6]).forecasts)
    np.testing.assert_allclose(rows[["forecast", "low", "high"]].T.to_numpy().ravel(), from_r("predicted"), rtol=1e-9)
    with pytest.raises(mcsel.InputError, match=r"row 1, column 'h'.*not among the levels"):
        mcsel.regress(data(1), formula=formula, forecast=data(1)[2:6].assign(h=7))


def test_any_name_can_be_a_column():
    frame = data(1).rename(columns={"y": "yield", "a": "C", "b": "log", "c": "größe {0} ^ $", "g": "a:b", "h": "class"})
    fit = mcsel.regress(
        frame, formula="log(yield) ~ . - ill - log - class + log(log) + C(class) + I(`größe {0} ^ $`^2)"
    )
    expected = mcsel.regress(data(1), formula="log(y) ~ a + c + g + log(b) + C(h) + I(c^2)")
    assert list(fit.coefficients.values()) == pytest.approx(list(expected.coefficients.values()))
    assert list(fit.coefficients)[-3:] == ["class[2]", "class[3]", "I(größe {0} ^ $^2)"]


def test_a_declared_factor_may_mix_numbers_and_words():
    frame = data(1).assign(h=lambda d: d.h.map({1: "4", 2: "6", 3: "rotary"}))
    assert list(mcsel.regress(frame, formula="y ~ C(h)").coefficients) == ["intercept", "h[6]", "h[rotary]"]


def test_without_an_intercept_a_factor_has_every_level():
    means = {f"g[{level}]": mean for level, mean in data(1).groupby("g").y.mean().items()}
    assert mcsel.regress(data(1), formula="y ~ 0 + g").coefficients == pytest.approx(means)
    assert mcsel.select(data(1), "y", "g", mean=False).coefficients["g"] == pytest.approx(means)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ print(a)", "'print' is not an allowed function"),
        ("y ~ np.save(a)", "'save' is not an allowed function"),
        ("y ~ I(a.sum())", "not an allowed function"),
        ("y ~ I(a.__class__)", "no column 'a.__class__'"),
        ("y ~ {[a, b]}", "is not allowed"),
        ("y ~ {(lambda: a)}", "can't read"),
        ("y ~ a + a^2", r"write a power as I\(a\^2\)"),
        ("y ~ a + A:b", "'a' is spelt in two ways"),
        ("y ~ I(a + 'text')", "is not allowed"),
        ("y ~ log(a, out=b)", "one argument"),
        ("y ~ I(a * 9**9**9)", "can't be computed"),
        ("y ~ poly(a, 999)", "whole numbers up to"),
        ("y ~ (a + b + c)^40", "too many interactions"),
        ("y ~ factor(h)", r"write C\(column\)"),
        ("y ~ log(a - 0.5)", r"row 1, column 'a': log\(a - 0.5\) is undefined"),
        ("y ~ log(g)", "needs numbers"),
        ("y ~ C(a)", "no factor"),
        ("y ~ a:h + a:C(h)", "there twice"),
        ("y ~ . - typo", "no column 'typo'"),
        ("y ~ . + bs(c, df=4) + I(a == nothing)", "no column 'nothing'"),
        ("y ~ y + a", "'y' is named twice"),
        ("y + b ~ a", "left side"),
        ("a + b", "what to explain"),
        ("y ~ a +", "can't read"),
        ("y ~ a | b", "can't read"),
        ("y ~ 0 + g + C(h)", "h needs an intercept"),
        ("y ~ g:C(h)", "g:h needs g"),
    ],
)
def test_what_a_formula_refuses(formula, message):
    with pytest.raises(mcsel.InputError, match=message):
        mcsel.select(data(1), formula=formula)


def test_a_selectors_file_evaluates_no_formula(tmp_path):
    (tmp_path / "s.yaml").write_text("it: {fixed: 'a + print(b)'}")
    with pytest.raises(mcsel.InputError, match=r"'print\(b\)' is not one of x"):
        mcsel.select(data(1), "y", selectors=tmp_path / "s.yaml")


def test_without_x_the_other_usable_columns_are_taken(tmp_path):
    frame = data(1)[["y", "a", "g"]].assign(
        year=range(1901, 1991), name=[f"unit {chr(200 + i)}" for i in range(90)], one=1, rare=[1, 2] + [None] * 88
    )
    frame.to_csv(path := tmp_path / "d.csv")
    expected = mcsel.regress(frame, "y", "a,g").coefficients
    for fit in (mcsel.regress(path, "y"), mcsel.regress(frame.set_index("year"), formula="y ~ .")):
        assert fit.coefficients == pytest.approx(expected)
    note = "columns: a, g. Left out: column 1 (row labels); year (the time); name (text that is no factor); one (con"
    assert note in str(mcsel.select(path, "y", model="regression"))
    with pytest.raises(mcsel.InputError, match=r"'oops' is not a number.*C\(a\)"):
        mcsel.regress(spoilt := frame.assign(a=["oops", *map(str, frame.a[1:])]), "y")
    assert list(mcsel.regress(spoilt, formula="y ~ . - A").coefficients) == ["intercept", "g[q]", "g[r]"]
    mixed = frame.assign(a=["4", "6", "rotary"] * 30)
    assert {"a[6]", "a[rotary]"} < set(mcsel.regress(mixed, formula="y ~ . - a + C(a)").coefficients)


def test_no_column_that_gives_the_time_is_taken_as_a_regressor_or_a_series(tmp_path):
    frame, dates = data(1)[["y", "a"]], pd.date_range("1990", periods=90, freq="QS")
    frame.assign(year=dates.year, quarter=dates.quarter).to_csv(tmp_path / "parts.csv", index=False)
    frame.assign(year=dates.year, quarter=dates.quarter, date=dates).to_csv(tmp_path / "both.csv", index=False)
    frame.assign(wave=dates).to_stata(tmp_path / "d.dta", write_index=False, convert_dates={"wave": "tq"})
    for path in (tmp_path / name for name in ("parts.csv", "both.csv", "d.dta")):
        assert mcsel.regress(path, "y").coefficients == pytest.approx(mcsel.regress(frame, "y").coefficients)
        assert mcsel.select(path, model="var", p=1).table.loglik[0] == pytest.approx(
            mcsel.select(frame, model="var", p=1).table.loglik[0]
        )
    running = frame.assign(date=dates, sales_to_date=frame.y.cumsum())
    assert list(mcsel.regress(running, "y").coefficients) == ["intercept", "a", "sales_to_date"]
    survey = frame.assign(year=dates.year)
    assert list(mcsel.regress(survey, "y").coefficients) == ["intercept", "a", "year"]


def test_a_spline_forecasts_beyond_the_range_fitted():
    frame = data(1).assign(y=lambda d: d.y + 2 * d.c**3)
    fit = mcsel.regress(frame, formula="y ~ bs(c, df=4)", forecast=pd.DataFrame({"c": [-0.5, 0.3, 1.5]}))

    def truncated_powers(c):
        return np.column_stack([np.vander(c, 4), np.maximum(c - frame.c.median(), 0) ** 3])

    expected = sm.OLS(frame.y, truncated_powers(frame.c)).fit().predict(truncated_powers(np.array([-0.5, 0.3, 1.5])))
    np.testing.assert_allclose([row["forecast"] for row in fit.forecasts], expected, rtol=1e-9)


def test_a_table_of_the_best_of_each_size_says_so():
    x = np.random.default_rng(0).normal(size=(60, 22))
    assert "Of the 22 models that are each the best of their size" in str(mcsel.select(y=x[:, 0], x=x[:, 1:]))


def test_the_order_of_the_columns_doesnt_matter():
    frame = data(1).assign(y=lambda d: d.y + 9 * d.c)
    assert {mcsel.select(frame, "y", x, model="regression").chosen["bic"] for x in ("h,c", "c,h")} == {"c"}


@pytest.mark.parametrize(("n", "criteria", "way"), [(200, "bic", "both directions"), (50, "ebic", "steps forward"),
                                                    (200, "cv", "forward selection")])  # fmt: skip
def test_too_many_subsets_are_stepped_through(n, criteria, way):
    x = np.random.default_rng(0).normal(size=(n, 41))
    found = mcsel.select(y=9 * x[:, 39] + x[:, 40], x=x[:, :40], criteria=criteria)
    assert "x40" in found.chosen[criteria] and way in found.notes[0]


def test_a_doubt_about_the_winners_follows_them():
    blocks = mcsel.select(data(1), "ill", "a,g").blocks()
    assert "--family binomial" in blocks[2] and "--family binomial" not in str(blocks[3:])


def test_a_long_table_leads_with_the_winners_and_lists_the_best_few():
    found = mcsel.select(data(1), formula=FORMULA, criteria="adj_r2")
    _, winners, *_, table, note = found.blocks()[:6]
    assert winners == f"adj_r2 chose {found.chosen['adj_r2']}."
    assert {row[0] for row in table[1:]} == set(found.table.nlargest(5, "adj_r2").model) and "--json" in note


def test_json_lists_only_the_best_of_many_subsets_unless_all_were_asked_for():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 14)), columns=[*"abcdefghijklm", "y"])
    unasked, asked = (mcsel.select(table, y="y", criteria="bic", search=search) for search in (None, "all"))
    assert len(asked.table) == unasked.to_dict()["candidates"] == 2**13
    assert unasked.to_dict()["models"] == asked.table.nsmallest(100, "bic").sort_index().to_dict("records")
    assert len(unasked.table) == 100 and "--search all" in str(unasked) and "--json has all" in str(asked)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"p": 2}, "give a model among ar, arma"), ({"x": []}, "for a series, give the model ar")],
)
def test_a_series_is_not_taken_for_a_regression(options, message):
    with pytest.raises(mcsel.InputError, match=message):
        mcsel.select(data(1), y="y", **options)
