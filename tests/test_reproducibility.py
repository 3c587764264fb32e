"""The tables are the same to the last bit, however the work was shared out."""

import numpy as np
import pandas as pd
import pytest
from conftest import POLY, assert_same_tables
from hypothesis import given
from hypothesis import strategies as st

from mcsel.engine.forest import Forest, gaps_between
from mcsel.measures.tally import Tally, moments

MIXED = {
    "seed": 3,
    "replications": 9001,
    "n": [20, 300],
    "dgp": {"kind": "regression", "coefficients": [1, 0.3, 0], "errors": {"kind": "t", "df": 4}},
    "sweep": {"rho": [0, 0.5]},
    "candidates": {"kind": "regression", "search": "all", "error_ar": "0..1"},
    "criteria": ["aic", "bic"],
    "estimators": ["ols_hac", "prais_winsten", {"name": "ols", "after": "bic"}],
    "tests": ["durbin_watson"],
    "horizons": "1..2",
    "keep": "replications",
}


@pytest.mark.parametrize(
    "spec", [MIXED, POLY | {"replications": 100_000, "rng": "r"}, POLY | {"replications": 10**6, "precision": 0.004}]
)
def test_workers_change_no_byte(run, spec):
    one, *others = (run(spec, workers=workers) for workers in (1, 2, 5))
    for other in others:
        assert other.run["timings"]["workers"] > 1
        assert_same_tables(one, other)
        assert (one.folder / "success.parquet").read_bytes() == (other.folder / "success.parquet").read_bytes()


def test_adding_to_a_spec_changes_no_other_row(run):
    small = run(MIXED, replications=2500, n=20, keep=None)
    more = {"criteria": ["hq", "aic", "bic"], "estimators": ["gls", *MIXED["estimators"]], "horizons": "1..4"}
    large = run(MIXED, replications=2500, n=[25, 20], sweep={"rho": [0.2, 0, 0.5]}, **more)
    for name in small.names:
        pd.testing.assert_frame_equal(small.table(name).merge(large.table(name)), small.table(name), check_exact=True)


def test_more_replications_extend_the_first(run):
    short, long = (run(MIXED, n=20, replications=count).replications for count in (13, 2100))
    pd.testing.assert_frame_equal(long[long.replication <= 13].reset_index(drop=True), short, check_exact=True)


def test_seeds_and_sample_sizes_have_their_own_streams(run):
    kept = [
        run(POLY, seed=seed, n=n, estimators="ols", keep="replications").replications
        for seed, n in ((1, 123), (11, 23), (2, 123))
    ]
    assert len({frame["ols:x1"][0] for frame in kept}) == 3


@given(st.integers(1, 300), st.randoms())
def test_the_total_doesnt_depend_on_order_or_on_earlier_runs(limit, random):
    values = np.random.default_rng(0).lognormal(size=(1, 400))

    def complete(forest, limit, share):
        gaps = gaps_between(forest.nodes, 8, limit)
        spans = [(start, min(start + 8, stop)) for first, stop in gaps for start in range(first, stop, 8)]
        for start, stop in random.sample(spans, round(share * len(spans))):
            forest.add((start, stop), Tally(stop - start, moments={"v": moments(values[:, start:stop])}), limit)
        return forest

    resumed = Forest(8)
    for earlier in random.sample(range(1, 400), 3):
        if not gaps_between(complete(resumed, earlier, random.choice([0.5, 1])).nodes, 8, earlier):
            resumed.total(earlier)
    total = complete(resumed, limit, 1).total(limit)
    assert total.replications == limit
    assert total.encode() == complete(Forest(8), limit, 1).total(limit).encode()
