"""A user's own process and criterion, replay, and solve."""

import copy
import importlib
import random
import runpy
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import POLY, assert_same_tables, assert_within_mcse, cli, first_cell
from scipy import stats
from scipy.stats import qmc

import mcsel
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.study.pipeline import draw

OWN = """
import helper

def line(rng, n, slope=1.0):
    x = rng.normal(size=(n, 2))
    return helper.LEVEL + slope * x[:, 0] + rng.normal(size=n), x

def fragile(rng, n):
    y = rng.normal(size=n)
    return y / float(abs(y[0]) < 2.5) * (1 / int(abs(y[0]) < 2.5)), rng.normal(size=n)

def like_aic(fits):
    return -2 * fits.loglik + 2 * fits.k
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "helper.py").write_text("LEVEL = 1\n")

    def write(**changes):
        dgp = {"kind": "python", "function": "own.py:line", "truth": "x1"}
        criteria = ["aic", {"name": "mine", "function": "own.py:like_aic"}]
        base = {"n": 25, "replications": 4000, "dgp": dgp, "candidates": {"kind": "regression"}, "criteria": criteria}
        (tmp_path / "spec.yaml").write_text(yaml.safe_dump(base | changes))
        return tmp_path / "spec.yaml"

    return write


def test_own_functions_follow_the_f_law_in_any_worker(spec, tmp_path):
    one, two = (mcsel.run(spec(sweep={"slope": [5]}), tmp_path / str(workers), workers=workers) for workers in (1, 2))
    assert_same_tables(one, two)
    assert_within_mcse(one.success.success_rate, stats.f.cdf(np.expm1(2 / 25) * 22, 1, 22), one.success.mcse)
    assert one.comparisons.mcse.tolist() == [0, 0]


def test_an_edit_beside_the_function_is_noticed(spec, tmp_path):
    for level, expected in ((1, 0), (1, 10), (2, 0)):
        (tmp_path / "helper.py").write_text(f"LEVEL = {level}\n")
        results = mcsel.run(spec(replications=10), tmp_path / "out")
        assert results.run["cells"][0]["reused"] == expected
        assert mcsel.replay(results, replication=3).data.y.mean() == pytest.approx(level, abs=0.6)
    (tmp_path / "helper.py").write_text("LEVEL = 3\n")
    with pytest.raises(mcsel.InputError, match="has changed since"):
        mcsel.replay(results)


def test_a_module_on_the_path_travels_with_the_function(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "helper.py").write_text("LEVEL = 1")
    (tmp_path / "own.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    assert cell_of(f"{tmp_path / 'own.py'}:line").dgp.function.sources[1][::2] == ("helper", b"LEVEL = 1")


RARE = """
def make(rng, n):
    from far import scale
    return rng.normal(size=n) * (scale.VALUE if rng.uniform() < 1e-3 else 1)
"""


@pytest.mark.parametrize("as_callable", [False, True])
def test_an_edit_to_a_module_in_another_folder_is_noticed_however_rarely_it_matters(
    run, tmp_path, monkeypatch, as_callable
):
    (tmp_path / "my-packages" / "far").mkdir(parents=True)
    (tmp_path / "my-packages" / "far" / "__init__.py").write_text("from far import scale")
    (tmp_path / "own.py").write_text(f"import sys\nsys.path.insert(0, {str(tmp_path / 'my-packages')!r})\n{RARE}")
    monkeypatch.setattr(sys, "path", list(sys.path))
    found = []
    for value in ("1", "1", "50"):
        (tmp_path / "my-packages" / "far" / "scale.py").write_text(f"VALUE = {value}")
        (tmp_path / "plot.py").write_text(f"# unrelated, edit {len(found)}")
        function = runpy.run_path(str(tmp_path / "own.py"))["make"] if as_callable else f"{tmp_path / 'own.py'}:make"
        results = run(
            POLY, tmp_path / "out", dgp={"kind": "python", "function": function}, candidates={"kind": "ar", "p": "0..1"}
        )
        found.append(results.run["cells"][0]["reused"])
        for name in ("far", "far.scale"):
            sys.modules.pop(name, None)
    assert found == [0, 100, 0]


def test_a_criterions_error_has_one_traceback_and_the_first_replication_that_fails(run):
    def picky(fits):
        assert fits.rss[:, 0].max() < 9000
        return fits.rss

    first = next(r for r in range(1, 101) if mcsel.replay(POLY, replication=r).fits.path.rss[0, 0] >= 9000)
    with pytest.raises(mcsel.InputError, match=f"replication {first}: picky failed") as error:
        run(POLY, criteria=[{"name": "picky", "function": picky}])
    assert str(error.value).count("Traceback") == 1


def test_callables_work_and_what_they_close_over_or_read_counts(run, tmp_path):
    def study(penalty, scale):
        (tmp_path / "scale").write_text(str(scale))
        dgp = {
            "kind": "python",
            "function": lambda rng, n: float((tmp_path / "scale").read_text()) * rng.normal(size=n),
        }
        criteria = [{"name": "mine", "function": lambda fits: -2 * fits.loglik + penalty * fits.k}]
        return run(POLY, tmp_path / "kept", 2, dgp=dgp, candidates={"kind": "ar", "p": "0..3"}, criteria=criteria)

    assert [study(*values).run["cells"][0]["reused"] for values in ((2, 1), (2, 1), (3, 1), (2, 5))] == [0, 100, 0, 0]


def test_an_error_shows_the_users_traceback_and_how_to_replay_it(spec, tmp_path):
    failed = cli("run", spec(dgp={"kind": "python", "function": "own.py:fragile"}), "--out", tmp_path / "out")
    assert failed.returncode == 2 and 'own.py", line 10, in fragile' in failed.stderr
    assert failed.stderr.count('File "') == 1  # none of mcsel's own frames
    arguments = shlex.split(failed.stderr.split("To replay it: mcsel")[1])
    assert "ZeroDivisionError" in cli(*arguments).stderr
    assert len(mcsel.replay(arguments[1], replication=int(arguments[5]) - 1).data) == 25


KEPT = {"rng": np.random.default_rng(0)}


def constant_noise(n):
    return np.random.default_rng(1).normal(size=n)


def cell_of(function, n=POLY["n"]):
    return first_cell(POLY, n=n, dgp={"kind": "python", "function": function}, candidates={"kind": "ar", "p": 1})


def test_a_replications_generator_is_philox_at_its_own_counter():
    stream = NumpyStream("name", 8, 5, 8)
    for replication, rng in enumerate(stream.each("user"), 5):
        plain = np.random.Generator(np.random.Philox(stream._seed("user", 0), counter=replication << 128))
        assert rng.random(3, np.float32).tolist() == plain.random(3, np.float32).tolist()  # leaves half a word over


def test_whatever_is_derived_from_rng_is_the_replications_own():
    def numbers(rng):
        bits, new = rng.bit_generator, np.random.default_rng
        far = copy.deepcopy(bits)
        far.advance(3 << 128)
        derived = [*rng.spawn(2), *rng.spawn(1)[0].spawn(1), new(bits.seed_seq), new(bits.seed_seq.entropy + 1)]
        derived += [new(bits.jumped()), new(bits.jumped().jumped()), new(far), *new(bits.jumped(9)).spawn(1)]
        derived += [qmc.Sobol(1, seed=rng), qmc.LatinHypercube(1, seed=rng), *copy.deepcopy(rng).spawn(1), rng]
        return [generator.random(1).item() for generator in derived]

    def drawn(purpose, *spans):
        return [numbers(rng) for span in spans for rng in NumpyStream("name", 4, *span).each(purpose)]

    whole = drawn("user", (0, 12))
    assert whole == drawn("user", (0, 1), (1, 4), (4, 12))
    both = np.array(whole + drawn("other", (0, 12)))
    assert len(np.unique(both)) == both.size


def seeded_from_rng(rng):
    np.random.seed(rng.integers(2**32))
    return np.random.normal()


@pytest.mark.parametrize(
    "stray",
    [
        lambda rng: np.random.normal(),
        lambda rng: random.gauss(0, 1),
        lambda rng: stats.norm.rvs(),
        lambda rng: np.random.default_rng().normal(),
        seeded_from_rng,
    ],
)
def test_a_rare_draw_from_global_state_is_independent_and_reproducible(stray):
    cell = cell_of(lambda rng, n: np.append(rng.normal(size=n - 1), stray(rng) if rng.uniform() < 0.03 else 0))
    np.random.seed(1)
    before = np.random.get_state()[1].tolist(), random.getstate()
    last = draw(cell, 0, 512).y[:, -1]
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before
    strays = np.flatnonzero(last)
    assert len(set(last[strays])) == len(strays) > 5
    np.random.seed(2)
    assert [draw(cell, row, row + 1).y[0, -1] for row in strays.tolist()] == last[strays].tolist()


def test_a_fixed_design_rare_events_and_no_noise_are_not_mistaken_for_a_constant_seed():
    assert cell_of(lambda rng, n: ((x := constant_noise(n)) + rng.normal(size=n), x)).regressors == 1
    assert cell_of(lambda rng, n: (rng.uniform(size=n) < 0.001, rng.normal(size=n))).regressors == 1
    assert cell_of(lambda rng, n: (np.exp(x := rng.normal(size=n)), x)).regressors == 1


def autoregression(rng, shocks, slope=0.5):
    y = np.full(len(shocks), rng.normal())
    for t in range(1, len(y)):
        y[t] = slope * y[t - 1] + shocks[t]
    return y


@pytest.mark.parametrize("n", [12, 50, 1000])
@pytest.mark.parametrize(
    "process",
    [
        lambda rng, n, noise: autoregression(rng, noise(n)),
        lambda rng, n, noise: autoregression(rng, noise(n + 50))[50:],
        lambda rng, n, noise: ((x := rng.normal(size=(n, 2)))[:, 0] + np.exp(x[:, 0] / 2) * noise(n), x),
        lambda rng, n, noise: (np.exp((x := rng.uniform(size=n)) + noise(n)), x),
    ],
)
def test_noise_from_a_constant_seed_is_refused_however_it_enters(process, n):
    with pytest.raises(mcsel.InputError, match="same noise"):
        cell_of(lambda rng, n: process(rng, n, constant_noise), n)
    cell_of(lambda rng, n: process(rng, n, rng.standard_normal), n)
    cell_of(lambda rng, n: process(rng, n, np.random.default_rng(rng.integers(2**62)).standard_normal), n)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng, n: ((x := rng.normal(size=(n, 3))) @ constant_noise(3) + rng.normal(size=n), x),
        lambda rng, n: ((x := rng.normal(size=(n, 2 * n))) @ constant_noise(2 * n), x),
        lambda rng, n: ((x := rng.normal(size=n)) + constant_noise(n) + rng.normal(size=n), x),
        lambda rng, n: (rng.normal() * (x := constant_noise(n)), x),
    ],
)
def test_a_constant_seed_may_make_coefficients_effects_or_a_design(function):
    assert cell_of(function, 30).regressors > 0


def trend(n):
    return np.arange(1.0, n + 1)


@pytest.mark.parametrize(
    "process",
    [
        lambda rng, n, e: (trend(n) ** 4 + e, trend(n)),
        lambda rng, n, e: (trend(n) ** 7 + e, trend(n)),
        lambda rng, n, e: ((x := rng.uniform(0, n, n)) ** 4 + e, x),
        lambda rng, n, e: ((x := rng.normal(size=(n, 3))) @ [3e13, 1, 0] + e, x),
        lambda rng, n, e: ((mean := 1e13 * np.sin(9 * (x := rng.normal(size=n)))) + e, x, mean),
        lambda rng, n, e: 1e14 + e,
        lambda rng, n, e: autoregression(rng, e, slope=1.02),
    ],
)
def test_noise_that_is_lost_in_rounding_is_refused(process):
    with pytest.raises(mcsel.InputError, match="lost in rounding"):
        cell_of(lambda rng, n: process(rng, n, rng.normal(size=n)), 3000)


@pytest.mark.parametrize("n", [8, 30, 3000])
@pytest.mark.parametrize(
    "function",
    [
        lambda rng, n: (np.polyval(rng.normal(size=5), x := rng.normal(size=n)), x),
        lambda rng, n: (np.polyval(rng.normal(size=5), trend(n)), trend(n)),
        lambda rng, n: (np.exp(x := rng.uniform(0, 2, n)), x),
        lambda rng, n: (1 / (2 + (x := rng.uniform(size=n))), x),
        lambda rng, n: ((x := rng.normal(100, 1, (n, 3))) @ [0.1, -0.3, 0.2], x),
        lambda rng, n: (0.1 + (x := rng.normal(size=n)) + x**2, x, x**2 + x + 0.1),
        lambda rng, n: autoregression(rng, np.zeros(n), slope=0.9),
        lambda rng, n: np.sin(0.3 * trend(n) + rng.uniform()),
        lambda rng, n: np.exp(np.cumsum(rng.normal(0.02, 0.01, n))),
        lambda rng, n: (1e9 * (x := rng.normal(size=n)) + rng.normal(size=n), x),
    ],
)
def test_a_process_with_no_noise_or_with_enough_is_accepted(function, n):
    assert cell_of(function, n).n == n


def test_a_process_that_returns_its_mean_has_the_loss_of_least_squares(run):
    def line(rng, n):
        x = rng.normal(size=n)
        return 1 + x + 2 * rng.normal(size=n), x, 1 + x

    dgp, candidates = {"kind": "python", "function": line}, {"kind": "polynomial", "degree": 2}
    table = run(POLY, dgp=dgp, candidates=candidates, replications=1000).prediction
    assert_within_mcse(table.loss, 2**2 * 3 / 30, table.loss_mcse)


SURROUNDED = """
import os, sys
sys.path.append("lib")
import far
AT_IMPORT = float(open("level").read())

def make(rng, n):
    import late
    found = AT_IMPORT, float(open("level").read()), float(os.environ["LEVEL"]), far.LEVEL, late.LEVEL
    assert len(set(found)) == 1 and os.getcwd() == os.environ['FOLDER'], found
    return rng.normal(size=n)
"""


@pytest.mark.parametrize("as_callable", [False, True])
def test_each_run_sees_the_present_folder_environment_and_files(run, tmp_path, monkeypatch, as_callable):
    for name, level in (("a", 1), ("b", 2), ("b", 3)):
        folder = tmp_path / name
        (folder / "lib").mkdir(parents=True, exist_ok=True)
        (folder / "own.py").write_text(SURROUNDED)
        (folder / "level").write_text(str(level))
        (folder / "lib" / "far.py").write_text(f"LEVEL = {level}")
        (folder / "lib" / "late.py").write_text("LEVEL = float(open('level').read())")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("LEVEL", str(level))
        monkeypatch.setenv("FOLDER", str(folder))
        function, path = "own.py:make", list(sys.path)
        with monkeypatch.context() as patch:
            if as_callable:  # the caller's own imports are the caller's to renew
                patch.setattr(sys, "path", list(path))
                patch.setattr(sys, "dont_write_bytecode", True)
                importlib.invalidate_caches()
                function = runpy.run_path("own.py")["make"]
                del sys.modules["far"]
            dgp = {"kind": "python", "function": function}
            assert run(POLY, workers=2, dgp=dgp, candidates={"kind": "ar", "p": 1}).run["timings"]["workers"] == 2
        assert sys.path == path and not {"far", "late"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rng, n: np.random.default_rng().normal(size=n), "Draw every random number from its `rng`"),
        (lambda rng, n: rng.normal(size=n + 1), r"y must have shape \(30,\)"),
        (lambda rng, n: np.full(n, np.nan), "NaN"),
        (lambda rng, n: (rng.normal(size=n), None, np.nan), "NaN"),
        (lambda rng, n: (rng.normal(size=n), None, [1, 2]), "mean must be one number"),
        (lambda rng, n: np.append(rng.normal(size=n - 1), -1e100), "over 1e100"),
        (lambda rng, n: (rng.normal(size=n), rng.normal(size=(n, rng.integers(1, 3)))), "changed its number"),
        (lambda rng, n: (rng.normal(size=n), None, 0 if rng.uniform() < 0.5 else None), "always or never"),
        (lambda rng, n: np.random.normal(size=n), "Draw every random number from its `rng`"),
        (lambda rng, n: constant_noise(n), "same noise in every replication"),
        (lambda rng, n: (constant_noise(n), rng.normal(size=n)), "same noise"),
        (lambda rng, n: (1 + (x := rng.normal(size=n)) ** 4 + constant_noise(n), x), "same noise"),
        (lambda rng, n: ((x := rng.normal(size=(n, 3))).sum(axis=1) + constant_noise(n), x), "same noise"),
        (lambda rng, n: ((m := rng.normal(size=n)) + constant_noise(n), None, m), "same noise"),
        (lambda rng, n: (KEPT["rng"] if rng.uniform() < 0.02 else rng).normal(size=n), "keeps between calls"),
    ],
)
def test_a_wrong_process_is_named(run, function, message):
    with pytest.raises(mcsel.InputError, match=message):
        run(POLY, dgp={"kind": "python", "function": function}, candidates={"kind": "ar", "p": 1})


def test_a_criterion_of_the_wrong_shape_is_named(run):
    with pytest.raises(mcsel.InputError, match=r"must return numbers of shape \(replications, models\)"):
        run(POLY, criteria=[{"name": "mine", "function": lambda fits: fits.rss.argmin(axis=1)}])


def test_replay_finds_the_first_underfit_and_exports_it(run, tmp_path):
    results = run(POLY, n=[30, 60], replications=3000, dgp=POLY["dgp"] | {"sigma": 2}, keep="replications")
    rows = results.replications.query("n == 60")
    first = rows[rows.bic.isin(["poly(1)", "poly(2)", "poly(3)"])].iloc[0]
    found = mcsel.replay(results.folder, cell="n=60", criterion="BIC", outcome="underfits", csv=tmp_path / "data.csv")
    assert (found.replication, found.chosen["bic"]) == (first.replication, first.bic)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "data.csv", engine="pyarrow"), found.data, check_exact=True)
    again = mcsel.select(tmp_path / "data.csv", "y", "x1", model="polynomial", degree="1..10", criteria="bic")
    assert again.to_dict()["models"] == found.to_dict()["models"]
    assert mcsel.replay(results, cell=2, replication=3000).chosen["bic"] == rows.bic.iloc[-1]


TWO = {
    "n": 50,
    "dgp": {"kind": "regression", "coefficients": [1, 0]},
    "candidates": {"kind": "regression"},
    "criteria": "aic",
}


def test_solve_brackets_the_n_of_the_f_law():
    exact = next(n for n in range(5, 999) if stats.f.cdf((n ** (1 / n) - 1) * (n - 2), 1, n - 2) >= 0.96)
    (answer,) = mcsel.solve(TWO, "bic", 0.96, replications=20_000, max_n=1000).answers
    assert answer["finding"] == "reached" and answer["n_low"] <= exact <= answer["n_high"] < 1.25 * answer["n_low"]


def test_solve_goes_on_to_the_last_row_of_a_design_file(tmp_path):
    pd.DataFrame({"x": np.cos(np.arange(60))}).to_csv(tmp_path / "x.csv", index=False)
    (answer,) = mcsel.solve(TWO | {"dgp": TWO["dgp"] | {"x": {"file": str(tmp_path / "x.csv")}}}, "bic", 0.99).answers
    assert (answer["finding"], answer["n"]) == ("not_reached", 60)


def test_solve_starts_where_a_candidate_is_true_and_names_an_impossible_n():
    growing = {"n": 100, "dgp": {"kind": "arma", "ar": [0, 0.9]}, "criteria": "bic"}
    (answer,) = mcsel.solve(
        growing | {"candidates": {"kind": "ar", "p": "0..floor(n^(1/3))"}}, "bic", 0.1, max_n=99
    ).answers
    assert (answer["finding"], answer["n"]) == ("reached_at_smallest", 8)
    with pytest.raises(mcsel.InputError, match=r"holds at every n.*whole number"):
        mcsel.solve(growing | {"candidates": {"kind": "ar", "p": "0..n/4"}}, "bic", 0.9)
    with pytest.raises(mcsel.InputError, match="at no n up to 5"):
        mcsel.solve(POLY, "bic", 0.8, max_n=5)


def test_solve_finds_that_aic_levels_off():
    (answer,) = mcsel.solve(TWO, "aic", 0.9, max_n=5000).answers
    assert answer["finding"] == "levels_off"
    assert_within_mcse([answer["success"]], 0.8427, [answer["mcse"]])


def reseeded_globals(seed):
    np.random.seed(seed)
    return np.random


@pytest.mark.parametrize(
    "generator",
    [np.random.default_rng, np.random.RandomState, reseeded_globals, lambda s: np.random.Generator(np.random.PCG64(s))],
)
def test_each_way_to_seed_is_refused_for_constant_noise_but_not_for_a_design(generator):
    def constant(rng, n):
        x = rng.normal(size=n)
        return x + np.exp(x / 2) * generator(1).normal(size=n), x

    def from_rng(rng, n):
        x = rng.normal(size=n)
        return x + np.exp(x / 2) * generator(rng.integers(2**32)).normal(size=n), x

    def design(rng, n):
        x = generator(1).normal(size=n)
        return x + rng.normal(size=n), x

    np.random.seed(5)
    with pytest.raises(mcsel.InputError, match="same noise"):
        cell_of(constant)
    assert cell_of(from_rng).regressors == cell_of(design).regressors == 1
    assert np.random.random() == np.random.RandomState(5).random()
