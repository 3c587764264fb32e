"""A user's own selector: what it may return, its errors, and a slow one."""

import os
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import assert_same_tables, assert_within_mcse, cli_json
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, SGDRegressor, TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import mcsel

SPEC = {
    "n": 30,
    "replications": 40,
    "dgp": {"kind": "regression", "coefficients": [1, 2, 0, 1], "x": {"toeplitz": 0.3}},
}
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)) * [1, 2, 3, 4] + 5, columns=["y", "a", "b", "c"])
FRAME["y"] += FRAME.a - 0.5 * FRAME.c


def least_squares(x, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y)[0]


def as_floats(x, y, rng):
    return np.insert(least_squares(x[:, [0, 2]], y), 2, 0.0)


def picked(entry, **options):
    return mcsel.select(FRAME, "y", ["a", "b", "c"], selectors={"it": entry}, **options).to_dict()["selectors"]["it"]


def test_a_mask_floats_and_a_label_give_the_same_rows(run):
    def any_form(x, y, rng):
        answers = [[True, False, True], as_floats(x, y, rng), "x3 + X1"]
        x[:] = y[:] = 0  # which no other selector may see
        return answers[rng.integers(3)]

    selectors = {"mixed": any_form, "floats": as_floats, "mask": lambda x, y, rng: np.array([True, False, True])}
    results = run(SPEC, selectors=selectors | {"truth": {"fixed": "truth"}}, baseline="truth")
    assert (results.success.success_rate == 1).all()
    np.testing.assert_allclose(results.prediction[["loss", "risk"]].std(), 0, atol=1e-12)
    np.testing.assert_allclose(results.prediction.relative_risk, 1)
    np.testing.assert_allclose(results.inclusion.groupby("term").rmse.std(), 0, atol=1e-12)


@pytest.mark.parametrize(
    ("dgp", "label", "listed"),
    [
        ({"kind": "arma", "ar": 0.5, "ma": 0.3}, "ARMA(1, 1)", "arma(1,1)"),
        ({"kind": "arma", "ar": [0.5, 0.2]}, "ar(2)", "arma(2,0)"),
        ({"kind": "polynomial", "coefficients": [1, 1, 1]}, "poly(2)", "poly(2)"),
    ],
)
def test_a_label_needs_no_candidates(run, dgp, label, listed):
    def choose(x, y, rng):
        assert (x is None) == (dgp["kind"] == "arma")
        return label

    results = run(SPEC, dgp=dgp, selectors={"it": choose, "truth": {"fixed": "truth"}})
    assert results.selection.query("count > 0").model.tolist() == [listed] * 2
    assert results.success.success_rate.tolist() == [1, 1] and (results.prediction.risk > 0).all()


def test_estimators_are_read_on_the_scale_of_x():
    x, y = FRAME[["a", "b", "c"]].to_numpy(), FRAME.y.to_numpy()
    assert list(picked(LinearRegression())["coefficients"].values()) == pytest.approx(least_squares(x, y))
    assert picked(SelectKBest(f_regression, k=2)) == picked({"fixed": "a+c"})
    lasso = Lasso(0.4).fit(StandardScaler().fit_transform(x), y)
    found = picked({"function": make_pipeline(StandardScaler(), Lasso()), "lasso__alpha": 0.4})
    assert found["model"] == "a+c"
    assert [found["coefficients"][name] for name in "ac"] == pytest.approx((lasso.coef_ / x.std(axis=0))[[0, 2]])
    with pytest.raises(mcsel.InputError, match="aren't linear"):
        picked(DecisionTreeRegressor())


def test_coefficients_count_only_where_they_give_the_predictions():
    ols = least_squares(FRAME[["a", "b", "c"]].to_numpy(), FRAME.y.to_numpy())
    assert list(picked(PLSRegression(3))["coefficients"].values()) == pytest.approx(ols)  # all components: the same fit
    with pytest.raises(mcsel.InputError, match="aren't linear"):
        picked(TweedieRegressor(power=0, link="log"))


def test_a_sweep_reaches_a_fixed_model_and_true_terms_are_always_shown(run):
    dgp = {"kind": "regression", "coefficients": {"x60": 1}, "regressors": 60}
    results = run(SPEC, n=80, dgp=dgp, sweep={"which": ["full", "truth"]}, selectors={"it": {"fixed": "which"}})
    assert list(results.support["size"]) == [60, 1]
    assert mcsel.show(results).count(" x60 ") == 2


def test_an_estimator_is_cloned_and_seeded():
    estimator = SGDRegressor(random_state=0)
    assert picked(estimator, seed=1) == picked(estimator, seed=1) != picked(estimator, seed=2)
    assert not hasattr(estimator, "coef_")


def test_its_generator_is_its_replications_own_and_sweeps_reach_its_fields(run):
    def coin(x, y, rng, chance):
        return rng.random(3) < chance

    results = run(SPEC, replications=2000, sweep={"c": [1, 3]}, selectors={"it": {"function": coin, "chance": "c/4"}})
    assert_within_mcse(results.inclusion.rate, np.repeat([0.25, 0.75], 3), results.inclusion.mcse)
    assert_within_mcse(results.success.success_rate, [3 / 64, 9 / 64], results.success.mcse)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "not None"),
        ([0, 2], r"not int64 of shape \(2,\)"),
        ([0, 1, 2, 2], r"not int64 of shape \(4,\)"),
        ([1.0, 0, 1], r"4 floats.*not float64 of shape \(3,\)"),
        ([1, np.nan, 0, 0], "NaN or infinite"),
        ("x9", "no candidate has the label 'x9'"),
    ],
)
def test_a_wrong_answer_is_named(run, answer, message):
    with pytest.raises(mcsel.InputError, match=rf"(?s)replication 1:.*{message}"):
        run(SPEC, selectors={"it": lambda x, y, rng: answer})


def test_an_error_names_its_replication(run):
    def picky(x, y, rng):
        assert y[0] < 8, "too large"
        return "x1"

    spec = SPEC | {"replications": 5000, "keep": "replications", "selectors": {"it": picky}}
    with pytest.raises(mcsel.InputError, match="too large") as error:
        run(spec)
    number = int(str(error.value).split("replication ")[1].split(":")[0])
    assert (
        number > 9 and mcsel.replay(SPEC | {"selectors": {"it": {"fixed": "full"}}}, replication=number).data.y[0] >= 8
    )
    assert len(run(spec, replications=number - 1).replications) == number - 1


def test_a_model_too_large_to_fit_is_counted_but_has_no_risk(run):
    def sometimes_all(x, y, rng):
        return np.arange(40) < (40 if rng.random() < 0.5 else 3)

    results = run(SPEC, dgp=SPEC["dgp"] | {"regressors": 40}, selectors={"it": sometimes_all})
    assert results.prediction.no_risk_rate.item() == results.inclusion.rate.iloc[-1] > 0
    assert "had no fit" in mcsel.show(results)


SLOW = """
import os, time
def choose(x, y, rng, log):
    time.sleep(0.02)
    with open(log, "a") as file:
        print(os.getpid(), file=file)
    return rng.random(3) < 0.5
def quick(x, y, rng, log):
    return rng.random(3) < 0.5
"""


def test_a_slow_one_is_shared_out_within_a_batch_and_never_redone(tmp_path, run, caplog):
    caplog.set_level("INFO", "mcsel")
    (tmp_path / "slow.py").write_text(SLOW)
    log = tmp_path / "calls"

    def study(function, **more):
        return SPEC | {"replications": 150, "selectors": {"it": {"function": function, "log": str(log)}} | more}

    slow = run(study(f"{tmp_path}/slow.py:choose"), tmp_path / "slow", workers=2)
    calls = log.read_text().split()
    assert 150 <= len(calls) < 160 and len(set(calls) - {str(os.getpid())}) == 2
    assert_same_tables(slow, run(study(f"{tmp_path}/slow.py:quick")))
    assert "Reusing" not in caplog.text
    more = run(study(f"{tmp_path}/slow.py:choose", bic={"criterion": "bic"}), tmp_path / "slow")
    assert len(log.read_text().split()) < len(calls) + 20
    assert "Reusing the stored choices of it in 150 replications." in caplog.text
    pd.testing.assert_frame_equal(more.support[:1], slow.support, check_exact=True)


def test_check_times_a_slow_one_from_a_few_calls(tmp_path):
    def slow(x, y, rng):
        time.sleep(0.05)
        with (tmp_path / "calls").open("a") as file:
            file.write(".")
        return "x1"

    assert mcsel.check(SPEC | {"replications": 1000, "selectors": {"it": slow}}).seconds > 45
    assert len((tmp_path / "calls").read_text()) < 20


def test_results_are_not_reused_once_a_file_that_it_reads_has_changed(tmp_path, run):
    def from_file(x, y, rng):
        return (tmp_path / "model").read_text()

    rates = []
    for model in ("x1", "x1", "x1+x3"):
        (tmp_path / "model").write_text(model)
        results = run(SPEC, tmp_path / "out", selectors={"it": from_file})
        rates.append((results.success.success_rate.item(), results.run["cells"][0]["reused"]))
    assert rates == [(0, 0), (0, 40), (1, 0)]


def test_a_file_of_selectors_serves_ones_own_data(tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "mine.py").write_text("def first(x, y, rng):\n    return [True, False, False]\n")
    selectors = {
        "mine": {"function": "mine.py:first"},
        "bic": {"candidates": {"kind": "regression", "search": "all", "always": "B"}, "criterion": "bic"},
    }
    (tmp_path / "selectors.yaml").write_text(yaml.safe_dump(selectors))
    arguments = "select", tmp_path / "data.csv", "--y", "y", "--x", "a,b,c", "--json"
    found = cli_json(*arguments, "--selectors", tmp_path / "selectors.yaml")["selectors"]
    assert list(found["mine"]["coefficients"].values()) == pytest.approx(least_squares(FRAME.a, FRAME.y))
    assert found["bic"]["model"] == "a+b+c"
    assert found["bic"]["score"] == pytest.approx(cli_json(*arguments, "--model", "regression")["models"][-1]["bic"])
