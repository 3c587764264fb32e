"""Running a study, into a folder or only in memory."""

import logging
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path

from mcsel.config.exceptions import InputError
from mcsel.engine.decisions import TRIAL, Decided, still_made
from mcsel.engine.job import Job
from mcsel.engine.keys import Keys, keys_of
from mcsel.engine.runner import JobFailed, Progress, Runner
from mcsel.engine.store import Store, in_memory, open_store
from mcsel.measures.tally import Tally
from mcsel.results.folder import claimed
from mcsel.study.cell import Cell, title
from mcsel.study.loading import Study, refuse_too_many_rows

log = logging.getLogger("mcsel")

MAX_WORKERS = 1024
_VERIFYING_SECONDS = 2.0


def check_workers(workers: int | None) -> None:
    if workers is not None and (not isinstance(workers, int) or not 1 <= workers <= MAX_WORKERS):
        raise InputError(f"workers must be a whole number from 1 to {MAX_WORKERS:,}, not {workers!r}")


def _replay_command(study: Study, cell: Cell, replication: int) -> str:
    number = study.cells.index(cell) + 1
    if study.file is None:
        return f"mcsel.replay(spec, cell={number}, replication={replication}, seed={cell.seed})"
    return f"mcsel replay {shlex.quote(str(study.file))} --cell {number} --replication {replication} --seed {cell.seed}"


@contextmanager
def explained(jobs: list[Job], study: Study | None = None) -> Iterator[None]:
    """Say in which cell and replication a job failed, and how to see it again."""
    try:
        yield
    except JobFailed as error:
        failure, cell = error.failure, jobs[error.failure.job].cell
        where = title(cell.columns) + (f", replication {failure.replication}" if failure.replication else "")
        message = f"at {where}: {failure.message}"
        if study and failure.replication:
            message += f"\nTo replay it: {_replay_command(study, cell, failure.replication)}"
        raise InputError(message) from None


def _stale(store: Store, cells: Sequence[Cell], keys: list[Keys]) -> set[int]:
    """The places of users' selectors that no longer make their first stored decisions, as when a file has changed.

    Each is tried in the first cell that has some, and in more while there is time.
    """
    stale, tried, deadline = set(), set(), time.perf_counter() + _VERIFYING_SECONDS
    for cell, own in zip(cells, keys, strict=True):
        for place, key in own.decisions.items():
            if cell.selectors[place].effort < inf or place in stale:
                continue
            for span in store.spans(key, "decisions", (0, TRIAL)):
                if place in tried and time.perf_counter() > deadline:
                    break
                tried.add(place)
                if not still_made(cell, Decided(place, span, store.get(key, "decisions", span)), deadline):
                    stale.add(place)
    return stale


def _forget_what_cannot_be_reused(store: Store, cells: Sequence[Cell], keys: list[Keys], fresh: bool) -> None:
    stale = set(range(len(cells[0].selectors))) if fresh else _stale(store, cells, keys)
    if not fresh and not stale:
        return
    for own in keys:
        store.forget(own.tallies)
        for place in stale & own.decisions.keys():
            store.forget(own.decisions[place])


def _jobs(cells: Sequence[Cell], keys: list[Keys], store: Store, cap: int, precision: float | None) -> list[Job]:
    """One for each cell. Cells that differ only in name share theirs."""
    by_key: dict[str, Job] = {}
    for cell, own in zip(cells, keys, strict=True):
        if own.tallies not in by_key:
            by_key[own.tallies] = Job(cell, own, store, cap, precision)
    return [by_key[own.tallies] for own in keys]


def _tell_of_stored_decisions(jobs: list[Job]) -> None:
    """The count of reused replications leaves these out, though they may be hours of work."""
    counts: Counter[str] = Counter()
    for job in jobs:
        for place in job.keys.decisions:
            if (count := job.decided(place)) > TRIAL:  # the first few are kept even of a quick selector
                counts[job.cell.selectors[place].label] += count
    for label, count in counts.items():
        log.info("Reusing the stored choices of %s in %s replications.", label, f"{count:,}")


def run_study(
    study: Study, folder: Path, workers: int | None, scheduler: str | None, fresh: bool, progress: Progress
) -> None:
    from mcsel.engine.output import write_results

    check_workers(workers)
    refuse_too_many_rows(study)
    began, outline = time.perf_counter(), study.outline
    keys = [keys_of(cell) for cell in study.cells]
    with claimed(folder, study.tables) as private, open_store(private / "store.sqlite", fresh) as store:
        _forget_what_cannot_be_reused(store, study.cells, keys, fresh)
        jobs = _jobs(study.cells, keys, store, outline.replications, outline.precision)
        runner = Runner(list(dict.fromkeys(jobs)), store, progress)
        _tell_of_stored_decisions(runner.jobs)
        with explained(runner.jobs, study):
            runner.run(workers, scheduler)
        if capped := sum(job.imprecise for job in jobs):
            message = "Note: %d of %d cells reached the cap of %s replications before the precision of %g."
            log.warning(message, capped, len(jobs), f"{outline.replications:,}", outline.precision)
        timings = {"seconds": time.perf_counter() - began, "task_seconds": runner.spent}
        timings |= {"store_seconds": runner.store_seconds, "workers": runner.workers}
        write_results(folder, study, jobs, store, timings)


def tallies(cells: Sequence[Cell], replications: int, workers: int | None = None) -> list[Tally]:
    """Run cells without a folder."""
    check_workers(workers)
    with in_memory() as store:
        jobs = _jobs(cells, [keys_of(cell) for cell in cells], store, replications, None)
        runner = Runner(list(dict.fromkeys(jobs)), store)
        with explained(runner.jobs):
            runner.run(workers)
        return [job.total() for job in jobs]
