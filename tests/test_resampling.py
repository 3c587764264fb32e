"""Stability selection, the bootstrap and reliability, against plain loops."""

import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import ROOT, assert_within_mcse, cli_json, first_cell, r_answer
from scipy import signal, stats

import mcsel
from mcsel.selectors.resamples import choices, half, with_replacement
from mcsel.study.pipeline import simulate

SPEC = {"n": 41, "replications": 9, "dgp": {"kind": "regression", "coefficients": [1, 1, 0, 0.5, 0.3, 0]}}
BACKWARD = {"stepwise": "backward", "criterion": "aic"}
FILE = ROOT / "tests" / "reference" / "resamples.csv"
DATA, X = pd.read_csv(FILE), [*"abcde"]
ROWS = DATA.filter(like="rows").to_numpy().T - 1


def stable(inner, spec=SPEC, **fields):
    return first_cell(spec, selectors={"it": {"stability": inner, **fields}})


def test_stability_refits_the_terms_that_enough_half_samples_chose():
    cell = stable(BACKWARD, resamples=10, threshold=0.6)
    batch, votes = simulate(cell, 3, 6), np.zeros((3, 5))
    (fit,), (selector,), sample = batch.fits, cell.selectors, batch.context.sample
    seen = set()
    for _, owners, halves, *_ in choices([selector.stability], batch.context, 10, half):
        for owner, y in zip(owners, halves.sample.y, strict=True):
            rows = np.flatnonzero(np.isin(sample.y[owner], y))
            assert len(rows) == 20
            seen.add(tuple(rows))
            found = mcsel.select(y=y, x=sample.x[owner].T[rows], stepwise="backward", criteria="aic").chosen["aic"]
            votes[owner] += [f"x{j}" in found for j in range(1, 6)]
    assert len(seen) == 30 and (votes == 6).any()
    np.testing.assert_array_equal(selector.shares(batch.context), votes / 10)
    for r, kept in enumerate(votes >= 6):
        expected = np.linalg.lstsq(np.column_stack([np.ones(41), sample.x[r, kept].T]), sample.y[r])[0]
        np.testing.assert_allclose(fit.coefficients[r][np.append(True, kept)], expected)
        np.testing.assert_array_equal(fit.structures.included[fit.index[r]], kept)


def test_inside_stability_n_is_that_of_a_half_sample():
    cell = stable({"criterion": {"name": "cv", "folds": "n"}}, resamples="n")
    assert (cell.selectors[0].stability.criterion.folds, cell.selectors[0].resamples) == (20, 41)


def test_an_error_in_a_half_sample_names_its_replication(run):
    largest = simulate(stable(BACKWARD), 6, 7).context.sample.y.max()

    def fussy(x, y, rng):
        assert largest not in y
        return np.ones(5, bool)

    with pytest.raises(mcsel.InputError, match="replication 7: in a resample"):
        run(SPEC, selectors={"it": {"stability": fussy, "resamples": 20}})


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        ({"criterion": "oracle"}, "ask the process"),
        ({"fixed": "truth"}, "ask the process"),
        ({"candidates": {"kind": "ar", "p": 2}, "criterion": "aic"}, "order in time"),
        ({"criterion": {"name": "cv", "folds": 21}}, "in half-samples of 20 rows"),
        ("bic", "expected keys and values"),
    ],
)
def test_stability_refuses_by_name(inner, message):
    with pytest.raises(mcsel.InputError, match=message):
        stable(inner)


def test_the_bootstrap_of_backward_elimination_equals_rs_step_on_the_same_resamples():
    x = np.array([*X, "rare"])
    options = "--y", "y", "--x", ",".join(x), "--stepwise", "backward", "--criteria", "aic"
    found = cli_json("select", FILE, *options, "--bootstrap", 25, "--json")
    kept = r_answer("backward", "resampling").reshape(25, 6) == 1
    assert found["inclusion"] == {"aic": dict(zip(x, kept.mean(axis=0), strict=True))}
    models, summary = Counter("+".join(x[own]) or "1" for own in kept), found["bootstrap"]["aic"]
    assert summary["models"] == {model: count / 25 for model, count in models.items()}
    assert summary["chosen_rate"] == models[found["chosen"]["aic"]] / 25 and summary["resamples"] == 25
    assert f"{(ROWS != 7).all(axis=1).sum()} for rare" in found["notes"][-1]


@pytest.mark.parametrize(
    "entry",
    [
        {"candidates": {"kind": "lasso", "always": "d"}, "criterion": "bic"},
        {"average": "bic"},
        lambda x, y, rng: abs(np.corrcoef(x.T, y)[-1, :-1]) > 0.2,
    ],
)
def test_the_bootstrap_is_a_loop_of_select(entry):
    found = mcsel.select(DATA, "y", X, selectors={"it": entry, "other": BACKWARD}, bootstrap=25).to_dict()
    chosen = [mcsel.select(DATA.iloc[rows], "y", X, selectors={"it": entry}).chosen["it"] for rows in ROWS]
    assert found["inclusion"]["it"] == {x: np.mean([x in model for model in chosen]) for x in X}


def errors_without_copies(rows, folds):
    """Of the nested fits, where `folds` are lists of the data's own rows."""
    x, y, errors = np.column_stack([np.ones(60), DATA[X]]), DATA.y.to_numpy(), np.zeros(6)
    for fold, size in np.ndindex(len(folds), 6):
        held = np.isin(rows, folds[fold])
        coefficients = np.linalg.lstsq(x[rows[~held], : size + 1], y[rows[~held]])[0]
        errors[size] += np.square(y[rows[held]] - x[rows[held], : size + 1] @ coefficients).sum()
    return errors


@pytest.mark.parametrize(("criterion", "count"), [({"name": "cv", "folds": 4, "assign": "cyclic"}, 4), ("loocv", 60)])
def test_a_rows_copies_are_held_out_together(criterion, count):
    found = mcsel.select(DATA, "y", X, search="nested", criteria=[criterion], bootstrap=12)
    folds = [[np.unique(rows)[first::count] for first in range(count)] for rows in ROWS[:12]]
    sizes = np.array([errors_without_copies(*pair).argmin() for pair in zip(ROWS, folds, strict=False)])
    (inclusion,) = found.bootstrap.inclusion.values()
    assert list(inclusion.values()) == [np.mean(sizes > j) for j in range(5)]


@pytest.mark.parametrize("criterion", [{"name": "cv", "repeats": 2}, "holdout"])
def test_random_folds_keep_copies_together_in_half_samples_of_resamples_too(criterion):
    found = mcsel.select(DATA, "y", X, search="nested", criteria=[criterion])
    for outer in choices(found.selectors, found.context, 3, with_replacement):
        for own in [outer, *choices(found.selectors, outer.resampled, 2, half)]:
            folds = found.selectors[0].criterion._split(own.resampled, 0)
            for training, test in folds.splits(own.resampled.sample):
                pairs = [set(zip(part.y[0], part.x[0, 0], strict=True)) for part in (training, test)]
                assert test.n and not pairs[0] & pairs[1]


def test_resamples_that_cannot_be_judged_are_left_out_and_counted():
    without = (ROWS != 7).all(axis=1).sum()
    selectors = {"nested": {"candidates": "regression", "criterion": "aic"}, "forced": BACKWARD | {"always": "rare"}}
    found = mcsel.select(DATA, "y", ["rare", "a"], selectors=selectors, bootstrap=25)
    assert [own["resamples"] for own in found.bootstrap.summaries.values()] == [25 - without] * 2
    assert f"forced could not fit its candidates in {without} resamples" in str(found)
    found = mcsel.select(DATA, "rare", X, criteria="aic", bootstrap=25)
    assert found.bootstrap.summaries["aic"]["resamples"] == 25 - without and "only one value" in str(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ar"}, "--reliability"),
        ({"x": X, "error_ar": "0..1"}, "--reliability"),
        ({"x": X, "stepwise": "backward", "criteria": "loocv"}, "copies of their own rows"),
        ({"x": X, "bootstrap": 0}, "bootstrap"),
    ],
)
def test_the_bootstrap_refuses_by_name(options, message):
    with pytest.raises(mcsel.InputError, match=message):
        mcsel.select(DATA, "y", **{"bootstrap": 5} | options)


def test_the_seed_sets_the_resamples_and_memory_is_flat():
    def traced(resamples, seed):
        tracemalloc.start()
        found = mcsel.select(DATA, "y", X, stepwise="backward", criteria="aic", bootstrap=resamples, seed=seed)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found.bootstrap.inclusion, peak

    (first, _), (again, small), (other, _), (_, large) = map(traced, (6000, 6000, 6000, 24_000), (1, 1, 2, 1))
    assert first == again != other and large < 1.2 * small


def test_the_reliability_of_stepwise_and_of_averaging_follows_the_noncentral_f_law():
    selectors = {"tests": {"stepwise": "backward", "alpha": 0.2}, "averaged": {"average": "aic"}}
    found = mcsel.select(DATA, "y", "rare", selectors=selectors, reliability=20_000, workers=1)
    t = found.coefficients["rare"]["rare"] / found.se["rare"]["rare"]
    rows, critical = pd.DataFrame(found.reliability), [stats.f.isf(0.2, 1, 58), 58 * np.expm1(2 / 60)]
    assert_within_mcse(rows.success_rate, stats.ncf.sf(critical, 1, 58, t**2), rows.mcse)


@pytest.mark.parametrize(
    ("x", "model", "selectors"),
    [
        (
            X,
            "lasso",
            {
                "folds": {"criterion": {"name": "cv", "folds": 3, "rule": "1se"}},
                "steps": BACKWARD | {"always": "d"},
                "stable": {"stability": BACKWARD | {"always": "b"}, "resamples": 4},
                "mine": {"function": "own.py:first", "count": 2},
            },
        ),
        ("a", "polynomial", {"averaged": {"average": "aic"}}),
        (
            None,
            "ar",
            {"averaged": {"average": "aic"}, "ma": {"fixed": "ma(1)", "candidates": {"kind": "arma", "q": 1}}},
        ),
    ],
)
def test_reliability_serves_any_selector_as_its_saved_spec_does(x, model, selectors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text("import numpy as np\ndef first(x, y, rng, count): return np.arange(5) < count\n")
    (spec := tmp_path / "specs" / "s.yaml").parent.mkdir()
    options = {"model": model, "criteria": "bic", "selectors": selectors, "workers": 1}
    found = mcsel.select(DATA, "y", x, **options, reliability=40, save_spec=spec)
    table = mcsel.run(spec, workers=1, quiet=True).success.set_index(["scenario", "criterion"]).success_rate
    assert [row["criterion"] for row in found.reliability] == ["bic", *selectors]
    for row in found.reliability:
        assert table[row["model"], row["criterion"]] == row["success_rate"]


def test_a_factor_that_loses_a_level_is_still_chosen_whole_and_a_saved_spec_keeps_it_so(tmp_path):
    data = DATA.assign(kind=np.where(DATA.rare, "odd", np.where(DATA.y > DATA.y.median(), "high", "low")))
    options = {"search": "nested", "criteria": "bic", "reliability": 20, "workers": 1}
    found = mcsel.select(data, "y", ["kind", "b"], **options, bootstrap=25, save_spec=tmp_path / "s.yaml")
    assert found.bootstrap.summaries["bic"]["resamples"] == 25
    assert [found.bootstrap.inclusion["bic"][term] for term in ("kind[low]", "kind[odd]")] == [1, 1]
    assert mcsel.run(tmp_path / "s.yaml", tmp_path / "out", workers=1).selection.model.tolist() == [
        "1",
        "kind",
        "kind+x3",
    ]


def test_reliability_simulates_a_var_as_it_was_fitted(tmp_path):
    noise = np.random.default_rng(0).normal(size=(80, 2)) @ [[1, 0.5], [0, 2]]
    y = signal.lfilter([1], [1, -0.7], noise, axis=0) + 3
    found = mcsel.select(y=y, model="var", p="0..1", criteria="bic", reliability=50, save_spec=tmp_path / "s.yaml")
    process = yaml.safe_load((tmp_path / "s.yaml").read_text())["scenarios"]["var(1)"]
    coefficients = np.linalg.lstsq(design := np.column_stack([np.ones(79), y[:-1]]), y[1:])[0]
    residuals = y[1:] - design @ coefficients
    np.testing.assert_allclose(np.column_stack([process["intercept"], *process["ar"]]), coefficients.T)
    np.testing.assert_allclose(process["covariance"], residuals.T @ residuals / 76)
    assert found.reliability[0]["success_rate"] == 1
    with pytest.raises(mcsel.InputError, match="--reliability"):
        mcsel.select(y=y, model="var", bootstrap=5)


def test_the_bootstrap_of_a_logistic_model_equals_rs_step_and_counts_separation():
    selectors = {"aic": BACKWARD | {"candidates": {"kind": "regression", "family": "binomial"}}}
    found = mcsel.select(DATA, "event", X, selectors=selectors, bootstrap=25).bootstrap
    kept = r_answer("logistic_backward", "resampling").reshape(25, 5)
    assert list(found.inclusion["aic"].values()) == kept.mean(axis=0).tolist() and not found.notes
    found = mcsel.select(DATA.assign(event=(DATA.a > 0) * 1), "event", X, selectors=selectors, bootstrap=25)
    assert "separated in 25 resamples" in str(found)


def test_stability_refits_a_glm_by_its_likelihood():
    spec = SPEC | {"n": 120, "dgp": SPEC["dgp"] | {"family": "binomial"}}
    batch = simulate(stable({"candidates": "lasso", "criterion": "bic"}, spec, resamples=10, threshold=0.5), 0, 4)
    (fit,), sample = batch.fits, batch.context.sample
    gradient, kept = np.vecdot(sample.x, (sample.y - fit.predict(sample))[:, None]), fit.structures.included
    assert kept.any() and abs(gradient[kept]).max() < 1e-8 < abs(gradient[~kept]).min()


def test_reliability_simulates_a_seasonal_arima_as_it_was_fitted(tmp_path):
    noise = np.random.default_rng(2).normal(size=120)
    y = signal.lfilter([1, 0, 0, 0, 0.6], [1, -0.5], noise + 1).cumsum()
    grid = {"kind": "arima", "p": "0..1", "d": 1, "q": 0, "seasonal": {"period": 4, "d": 0, "p": 0, "q": "0..1"}}
    selectors = {"grid": {"candidates": grid | {"constant": True}, "criterion": "bic"}, "auto": {"auto_arima": {}}}
    found = mcsel.select(y=y, selectors=selectors, reliability=16, workers=1, save_spec=tmp_path / "s.yaml")
    model, values = found.chosen["grid"], list(found.picks["grid"].coefficients.values())
    process = yaml.safe_load((tmp_path / "s.yaml").read_text())["scenarios"][model]
    assert model == "arima(1,1,0)(0,0,1)[4]+c" and (process["d"], process["seasonal"]["period"]) == (1, 4)
    assert sorted([*process["ar"], *process["seasonal"]["ma"], process["constant"]]) == sorted(set(values) - {1})
    table = mcsel.run(tmp_path / "s.yaml", tmp_path / "out", workers=1).success.set_index(["scenario", "criterion"])
    assert [table.success_rate[row["model"], row["criterion"]] for row in found.reliability] == [
        row["success_rate"] for row in found.reliability
    ]
    assert found.reliability[0]["success_rate"] > 0.8 and len(found.reliability) == 2
