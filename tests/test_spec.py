"""Reading specs: what just works, and what is refused with its key and line."""

import json
import re

import jsonschema
import pytest
from conftest import POLY, ROOT, cli

import mcsel
from mcsel.config import formula
from mcsel.study.json_schema import schema_text
from mcsel.study.loading import load_study
from mcsel.study.notices import notices
from mcsel.study.yaml_reader import read_yaml

GOOD = """\
replications: 10000
n: [30, 100]
dgp:
  kind: polynomial
  coefficients: [1, 0.5, -0.5]
candidates:
  kind: polynomial
  degree: 1..4
criteria: [aic, bic]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "spec.yaml").write_bytes(text.encode())
        return load_study(tmp_path / "spec.yaml")

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("10000", "1e4"),
        ("10000", "10_000"),
        ("10000", "010000"),
        ("0.5, -0.5", ".5, -.5"),
        ("0.5, -0.5", "1/2, -2^-1"),
        ("aic, bic", "AIC, Bic"),
        ("[aic, bic]", "aic, bic"),
        ("replications", "\ufeffreplications"),
        ("\n", "\r\n"),
        ("kind: polynomial", "Kind: Polynomial"),
        ("n: [30, 100]", "N: [30,100]"),
        ("1..4", "[4, 1..3]"),
        ("1..4", '"1..floor(4 + 1/n)"'),
        ("replications", "---\n# title\n\nreplications"),
        ("-0.5]", "−0.5]"),
        ("  kind: polynomial\n  degree", "  <<: {kind: polynomial}\n  degree"),
    ],
)
def test_other_spellings_give_the_same_study(read, old, new):
    clean, other = read(GOOD), read(GOOD.replace(old, new))
    assert other.outline.replications == 10_000
    assert [cell.description for cell in other.cells] == [cell.description for cell in clean.cells]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replications", "replicatons", "line 1: replicatons: unknown key; did you mean 'replications'"),
        ("coefficients", "coeficients", "line 5: dgp.coeficients: unknown key; did you mean 'coefficients'"),
        (
            "  kind: polynomial\n  coef",
            "  knid: polynomial\n  coef",
            "line 4: dgp.knid: unknown key; did you mean 'kind'",
        ),
        ("bic]", "bic]\nselectors: {a: {criterion: cv, folds: 5}}", "a.folds: .*belongs inside `criterion`"),
        ("bic]", "bic]\nselectors: {a: {average: aic, search: all}}", "a.search: .*belongs inside `candidates`"),
        ("-0.5]", "-0.5]\n  fixed: true", "dgp.fixed: .*belongs inside `x`"),
        ("bic]", "bic]\nn: 5", "line 10: n: duplicate key, first given on line 2"),
        ("bic]", "bic]\nN: 5", "n: this key is given twice"),
        ("1..4", "4..1", "line 8: candidates.degree: the range 4..1 runs backwards"),
        ("1..4", "1..1e15", "line 8: candidates.degree: a range has at most"),
        ("1..4", "1:4", "line 8: candidates.degree: write a range as a..b"),
        ("1..4", "4-1", "write a range as a..b"),
        ("0.5,", ".nan,", r"line 5: dgp.coefficients\[2\]: nan is not a finite number"),
        ("0.5,", "NaN,", r"line 5: dgp.coefficients\[2\]: 'NaN' is not a number"),
        ("0.5,", "0.5", "line 5: .*'0.5 -0.5' is several numbers"),
        ("-0.5]", "-0.5]\n  x: {ar: sigma}\nsweep: {sigma: [0.5]}", "line 7: sweep.sigma: .*also sets dgp.sigma"),
        ("-0.5]", "t]\n  variance: t\nsweep: {t: [1]}", "line 6: dgp.variance: t is both swept and the time"),
        ("0.5,", "true,", "expected a number, not True"),
        ("0.5,", "0,5,", "line 5: 0,5 is ambiguous"),
        ("0.5,", "9**9**9**9,", r"line 5: dgp.coefficients\[2\]: .*not a finite number"),
        ("0.5,", "\"__import__('os')\",", "neither a number nor a formula"),
        ("0.5,", "1/(n-100),", r"not a finite number.*at n = 100"),
        ("10000", "10,000", "line 1: replications: '10,000' has a comma"),
        ("[30, 100]", "[30, 1e7]", "line 2: n: must be from 2 to 1,000,000"),
        ("bic]", "bic]\nsweep: {sigm: [1]}", "line 10: sweep.sigm: this name is never used.*did you mean 'sigma'"),
        ("bic]", "bic]\nsweep:\n  sigma:\n  - 1\n  - -1", r"line 13: sweep.sigma\[2\]: must be greater"),
        ("bic]", "bic]\nsweep: {sigma: 1..9999, x: [normal, uniform]}", "39,996 cells, and the limit is 20,000"),
        ("bic]", "bic]\nscenarios:\n  a: {sigma: 0}", "line 11: scenarios.a.sigma: must be greater"),
        ("bic]", "bic]\nscenarios: {a: {sigma: 2}}\nsweep: {sigma: [1]}", "would undo the scenario"),
        ("bic]", "bick]", r"line 9: criteria\[2\].name: 'bick' is unknown; did you mean 'bic'"),
        ("bic]", "AIC]", "the label 'aic' is used twice"),
        ("bic]", "pacf]", r"line 9: criteria\[2\]: pacf needs ar candidates"),
        ("bic]", "{name: g, formula: rss + kk}]", "'kk' is not a known name; did you mean 'k'"),
        ("bic]", "{name: g, formula: 9**9**9**9 * k}]", "line 9: .*formula.*not a finite number"),
        ("bic]", "{name: g, function: 'os:system'}]", "expected file.py:name"),
        ("bic]", "bic]\nestimators: [{name: ols, after: hq}]", "'hq' is not one of the criteria"),
        ("-0.5]", "-0.5]\n  errors: laplace\nrng: r", "line 7: rng: R's streams can't reproduce"),
        ("-0.5]", "-0.5]\n  errors: {kind: t, df: 2}", "line 6: dgp.errors.df: must be greater than 2"),
        ("-0.5]", "-0.5]\n  variance: exp(x2)", "line 6: dgp.variance: .*'x2' is not a known name"),
        ("  degree", "\tdegree", "line 8: .*indent with spaces"),
        ("10000", "!!python/object/apply:os.getcwd []", "line 1: the tag .* is not supported"),
        ("bic]", "bic]\nsweep: &a {c: [*a, *a]}", "at most 100,000 values, 20 deep"),
        ("bic]", "bic]\nname: ../elsewhere", "can't hold a slash"),
    ],
)
def test_a_wrong_spec_names_the_cause(read, old, new, message):
    with pytest.raises(mcsel.InputError, match=message):
        read(GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {
                "dgp": {"kind": "regression", "coefficients": [1] * 52},
                "candidates": {"kind": "regression", "search": "all"},
            },
            "limit is those of 50",
        ),
        ({"dgp": {"kind": "arma"}}, "exactly one regressor"),
        ({"candidates": {"kind": "arma", "p": "0..1", "q": "0..1"}, "criteria": "loocv"}, "least squares"),
        ({"candidates": {"kind": "arma", "p": "0..1", "q": "0..1"}, "criteria": "sequential"}, "one chain"),
        (
            {"dgp": {"kind": "arma", "ma": 0.5}, "candidates": None, "criteria": None, "estimators": "ols"},
            "can't fit MA terms",
        ),
        ({"n": 5, "estimators": "ols"}, "too few observations"),
        ({"candidates": {"kind": "ar", "p": "0..29"}}, "fewer than 2"),
        ({"criteria": [{"name": "aic", "label": "n"}], "keep": "replications"}, "'n' is already a column"),
        ({"criteria": None}, "criteria: this key is required"),
    ],
)
def test_parts_that_dont_go_together_are_refused(changes, message):
    with pytest.raises(mcsel.InputError, match=message):
        load_study(POLY | changes)


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        ({}, ""),
        ({"candidates": {"kind": "polynomial", "degree": 4}}, "poly(4) is the only candidate"),
        ({"candidates": {"kind": "polynomial", "degree": [1, 10]}}, "poly(10) counts as true"),
        ({"criteria": [{"name": "aic", "formula": "rss"}]}, "not the built-in one"),
        ({"dgp": POLY["dgp"] | {"x": {"file": "ones.csv"}}}, "column 1 is constant"),
    ],
)
def test_a_likely_slip_is_pointed_out(changes, notice, tmp_path):
    (tmp_path / "ones.csv").write_text("c\n" + "1\n" * 30)
    assert [notice in found for found in notices(load_study(POLY | changes, tmp_path))] == [True] * bool(notice)


def test_a_wrong_spec_exits_2_and_writes_nothing(tmp_path):
    (tmp_path / "spec.yaml").write_text(GOOD.replace("degree", "degre"))
    result = cli("run", "spec.yaml", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == "error: spec.yaml, line 8: candidates.degre: unknown key; did you mean 'degree'?\n"
    assert [path.name for path in tmp_path.iterdir()] == ["spec.yaml"]


def test_sweeps_cross_and_name_their_columns(run):
    dgp = {"kind": "polynomial", "coefficients": [1, "lambda/sqrt(n)"]}
    sweep = {"lambda": [0, "1/2"], "errors": ["normal", {"kind": "t", "df": 5}]}
    criteria = [
        {"name": "GIC", "formula": "-2*loglik + a*k", "a": [2, 3.5]},
        {"name": "sequential", "alpha": 0.01, "label": "Strict"},
    ]
    results = run(POLY, n=[25, 16], dgp=dgp, scenarios={"no": {}}, sweep=sweep, criteria=criteria)
    assert results.success.iloc[-1, :5].to_dict() == {
        "scenario": "no",
        "lambda": 0.5,
        "errors": '{"kind": "t", "df": 5}',
        "n": 16,
        "criterion": "Strict",
    }
    assert results.success.criterion.tolist()[:2] == ["gic(a=2)", "gic(a=3.5)"]
    assert [cell["dgp"]["coefficients"][1] for cell in results.run["cells"]] == [0] * 4 + [0.1, 0.125] * 2


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("0.3 - 0.1*(n - 1)", 0),
        ("floor((250*n)^(1/3))", 10),
        ("1e-1*n", 0.4),
        ("max(n, 5)/ln(exp(2))", 2.5),
        ("2*pi", 6.283185307179586),
    ],
)
def test_formulas_have_the_usual_precedence(text, value):
    assert formula.evaluate(text, {"n": 4}) == value


def test_the_shipped_schema_is_current_and_tells_right_from_wrong():
    shipped = (ROOT / "mcsel" / "spec.schema.json").read_text()
    assert set(re.findall(r"\w+", shipped)) == set(re.findall(r"\w+", schema_text()))  # the layout is pydantic's
    validator = jsonschema.Draft202012Validator(json.loads(shipped))
    for path in (ROOT / "experiments").glob("*.yaml"):
        validator.validate(read_yaml(path)[0])
    assert validator.is_valid(POLY) and not validator.is_valid(POLY | {"dgp": POLY["dgp"] | {"sigmaa": 1}})
