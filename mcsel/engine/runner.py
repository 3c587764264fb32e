"""Bringing every job to its result, with a checkpoint every second or so."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from functools import partial

from threadpoolctl import threadpool_limits

from mcsel.core.workers import available_cpus
from mcsel.engine import pools
from mcsel.engine.cluster import cluster
from mcsel.engine.job import Job
from mcsel.engine.store import Store
from mcsel.engine.task import Done, Failure
from mcsel.engine.warm_up import warm_up
from mcsel.engine.waves import Pending, seconds_of, wave

log = logging.getLogger("mcsel")

_WORTH_WORKERS = 2.5  # seconds of work below which starting processes costs more than it saves
_LONGEST_WAVE = 30.0

Progress = Callable[[float | None, float], None]  # told the share that is done, if that is known, and the seconds left


class JobFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass
class Runner:
    jobs: list[Job]
    store: Store
    progress: Progress = lambda share, seconds: None
    workers: int = 1  # the most that ran at once
    spent: float = 0.0  # in tasks
    store_seconds: float = 0.0
    scale: float = 1.0  # measured over guessed cost, for the jobs not yet measured
    left: float = 0.0
    guessing: bool = False  # whether this wave is the first, or times some selector for the first time
    saved_at: float = field(default_factory=time.monotonic)

    def pending(self) -> Pending:
        found, later = [], 0.0
        for index, job in enumerate(self.jobs):
            now, besides = job.pending(job.cell.cost * self.scale)
            found += [(index, work) for work in now]
            later += besides
            self._checkpoint_if_due()
        self.left = seconds_of(found) + later
        untimed = any(place not in self.jobs[index].paces for index, work in found for place in work.places)
        self.guessing = untimed or self.spent == 0
        return found

    def _take(self, result: Done | Failure) -> None:
        if isinstance(result, Failure):
            raise JobFailed(result)
        job, count = self.jobs[result.job], result.span[1] - result.span[0]
        self.spent += result.seconds
        for decided in result.decided:
            job.record(decided, in_advance=not result.nodes)
        if not result.nodes:
            self.left -= result.seconds
            return
        if result.rows:
            self.store.put(job.key, "rows", result.span, result.rows)
        for span in sorted(result.nodes):
            job.forest.add(span, result.nodes[span], job.limit)
        self.left -= count * (job.seconds or job.cell.cost * self.scale)
        job.seconds = result.seconds / count
        self.scale = (self.scale * job.seconds / job.cell.cost) ** 0.5

    def checkpoint(self) -> None:
        began = time.monotonic()
        self.store.checkpoint()
        self.saved_at = time.monotonic()
        self.store_seconds += self.saved_at - began

    def _checkpoint_if_due(self) -> None:
        if time.monotonic() > self.saved_at + 1.0:
            self.checkpoint()

    def _share_done(self) -> float | None:
        """Unknown while what is left is a mere guess, and once the work has outlasted its estimate."""
        if self.guessing or self.left <= 0:
            return None
        return self.spent / (self.spent + self.left)

    def _drain(self, pool: pools.Pool, worth_leaving: Callable[[], bool] = lambda: False) -> None:
        seconds = 0.25
        while (pending := self.pending()) and not worth_leaving():
            size = pool.size()
            self.workers = max(self.workers, size)
            with closing(pool.run(list(wave(self.jobs, pending, size, seconds, pool.overhead)))) as answers:
                for results in answers:
                    for result in results:
                        self._take(result)
                    self.progress(self._share_done(), self.left / size)
                    self._checkpoint_if_due()
            seconds = min(8 * seconds, 2.0 if pool is pools.IN_PROCESS else _LONGEST_WAVE)

    def _warm_up(self, workers: int | None = None) -> None:
        warm_up([job.cell for job in self.jobs if job.gaps()], workers)

    def try_out(self, seconds: float) -> None:
        """Work in this process until all is done, or what is left is known to take longer than this."""
        with threadpool_limits(1):
            self._warm_up()
            self._drain(pools.IN_PROCESS, lambda: self.spent > 0 and self.left > seconds)

    def _survive(self, start_pool: Callable[[], AbstractContextManager[pools.Pool]]) -> None:
        deaths = 0
        while self.pending():
            before = self.spent
            try:
                with start_pool() as pool:
                    self._drain(pool)
            except pools.WorkerDied:
                deaths = 1 if self.spent > before else deaths + 1
                if deaths > 2:
                    raise
                log.warning("A worker died; its work is being done again.")

    def run(self, workers: int | None = None, scheduler: str | None = None) -> None:
        blas = threadpool_limits(1)
        try:
            if scheduler:
                self._survive(partial(cluster, scheduler))
                return
            self._warm_up(workers)
            if workers is None:
                self._drain(
                    pools.IN_PROCESS,
                    lambda: self.left > _WORTH_WORKERS and self.spent > 0 and available_cpus() > 1,
                )
                workers = available_cpus() if self.pending() else 1
            if workers > 1:
                self._survive(partial(pools.local, workers))
            else:
                self._drain(pools.IN_PROCESS)
        finally:
            blas.restore_original_limits()
            self.checkpoint()
