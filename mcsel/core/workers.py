"""Local worker processes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_ALLOCATIONS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "PBS_NUM_PPN", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def available_cpus() -> int:
    """joblib knows of affinity and containers; a batch scheduler may only say its allocation in a variable."""
    import joblib

    given = (os.environ.get(name, "") for name in _ALLOCATIONS)
    return int(min([joblib.cpu_count(), *(int(value) for value in given if value.isdecimal() and int(value))]))


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and end when it does, even by kill -9."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def started(workers: int) -> Iterator[Any]:
    """A joblib `Parallel` that yields results as they come."""
    from joblib import Parallel, parallel_config

    with (
        parallel_config("loky", inner_max_num_threads=1, initializer=_follow, initargs=(os.getpid(),)),
        Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None) as parallel,
    ):
        yield parallel


@contextmanager
def in_background(function: Callable[[Any], object], items: Iterable[Any], workers: int) -> Iterator[None]:
    """Workers call `function` on the items in turn, until the block ends. Results and errors are dropped."""
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, initializer=_follow, initargs=(os.getpid(),))
    try:
        for item in items:
            executor.submit(function, item)
        yield
    finally:
        executor.shutdown(kill_workers=True)
