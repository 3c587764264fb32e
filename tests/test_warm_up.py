"""Spare processes that compile a first run's kernels."""

import os
import threading
import time
from contextlib import nullcontext

import numba
import psutil
import pytest
from conftest import first_cell

from mcsel.core.workers import in_background
from mcsel.engine import warm_up
from mcsel.study.pipeline import simulate, summarise, tally_of

STUDY = {
    "n": 30,
    "dgp": {"kind": "regression", "coefficients": [1, 1, 0]},
    "candidates": {"kind": "regression"},
    "criteria": ["aic"],
    "selectors": {"all": {"fixed": "full"}},
    "baseline": "all",
    "estimators": ["ols", {"name": "ols", "after": "aic"}],
    "tests": ["breusch_godfrey"],
    "horizons": [1],
}


@pytest.fixture
def spares(monkeypatch):
    """What would be given to spare processes on a machine of eight CPUs."""
    started = []

    def record(function, cells):
        started.append(" ".join(method.label for c in cells for method in c.selectors + c.estimators + c.tests))
        return nullcontext()

    monkeypatch.setattr(warm_up, "in_background", record)
    monkeypatch.setattr(warm_up, "available_cpus", lambda: 8)
    return started


def test_each_method_runs_alone():
    singles = list(warm_up._single_methods(first_cell(STUDY)))
    assert len(singles) == 4
    assert all(summarise(single, tally_of(single, simulate(single, 0, 8))) for single in singles)


@pytest.mark.parametrize(
    ("workers", "shares"), [(None, ["breusch_godfrey", "ols", "all"]), (2, ["breusch_godfrey ols all"]), (1, [])]
)
def test_spares_start_once_from_the_last_method_within_the_workers_allowed(spares, monkeypatch, workers, shares):
    monkeypatch.setattr(warm_up, "_rehearse", lambda cell: [numba.njit(lambda: 1)() for _ in range(2)])
    warm_up.warm_up([first_cell(STUDY)] * 2, workers)
    assert spares == shares


def test_no_spare_runs_a_users_code(spares, monkeypatch):
    monkeypatch.setattr(warm_up, "_rehearse", lambda cell: numba.njit(lambda: 1)())
    score = {"name": "mine", "function": lambda fits: fits.rss}
    selectors = {
        "first": {"criterion": "aic"},
        "own": lambda x, y, rng: "x1",
        "stable": {"stability": {"criterion": score}},
        "steps": {"stepwise": "both", "criterion": score},
        "last": {"criterion": "bic"},
    }
    process = {"kind": "python", "function": lambda rng, n: (rng.normal(size=n), rng.normal(size=n))}
    for dgp in (STUDY["dgp"], process):
        warm_up.warm_up([first_cell({"n": 30, "dgp": dgp, "selectors": selectors})], 2)
    assert spares == ["last"]


def test_no_spare_starts_when_the_kernels_are_there(spares):
    for workers in (1, None):
        warm_up.warm_up([first_cell(STUDY)], workers)
    assert not spares


def test_background_work_is_silent_and_ends_with_its_block(tmp_path, capfd):
    def report_and_hang(folder):
        print("noise", flush=True)
        (folder / str(os.getpid())).touch()
        time.sleep(600)

    with in_background(report_and_hang, [tmp_path]):
        deadline = time.monotonic() + 60
        while not any(tmp_path.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.05)
    (file,) = tmp_path.iterdir()
    assert not psutil.pid_exists(int(file.name))
    assert capfd.readouterr() == ("", "")


def test_background_work_that_cant_be_sent_is_left_undone():
    before = psutil.Process().children()
    with in_background(print, [threading.Lock()]):
        assert set(psutil.Process().children()) <= set(before)
