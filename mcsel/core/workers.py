"""Local worker processes."""

import atexit
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile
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
    atexit.register(gc.freeze)  # or the parent would wait 0.3 s for a last search for garbage


def _into_file(folder: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    result = function(*arguments, **keywords)
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
    return file.name


def _from_files(names: Generator[str, None, None]) -> Generator[Any, None, None]:
    with closing(names):
        for path in map(Path, names):
            result = pickle.loads(path.read_bytes())
            path.unlink()
            yield result


@contextmanager
def started(workers: int, **options: Any) -> Iterator[Callable[[Iterable[Any]], Generator[Any, None, None]]]:
    """A function that takes joblib's `delayed` calls, and yields their results as they come.

    Results travel as files. A pipe takes only a short message in one piece, and joblib would wait for ever for the
    rest of a long one whose sender was killed.
    """
    from joblib import Parallel, delayed, parallel_config

    with (
        TemporaryDirectory(prefix="mcsel-", ignore_cleanup_errors=True) as folder,
        parallel_config("loky", inner_max_num_threads=1, initializer=_follow, initargs=(os.getpid(),)),
        Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None, **options) as parallel,
    ):
        yield lambda calls: _from_files(parallel(delayed(_into_file)(folder, *call) for call in calls))


def _call_each(parent: int, function: Callable[[Any], object], items: Sequence[Any]) -> None:
    _follow(parent)
    for item in items:
        function(item)


@contextmanager
def in_background(function: Callable[[Any], object], items: Sequence[Any]) -> Iterator[None]:
    """A silent process calls `function` on each item, and is killed when the block ends. It may fail unnoticed.

    joblib's workers can't be killed cleanly while work is still queued for them.
    """
    import cloudpickle

    line = [sys.executable, "-P", "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with ExitStack() as stack:
        with suppress(Exception), TemporaryFile() as call:  # a user's object may refuse to be pickled in any way
            cloudpickle.dump(partial(_call_each, os.getpid(), function, items), call)
            call.seek(0)
            process = stack.enter_context(Popen(line, stdin=call, stdout=DEVNULL, stderr=DEVNULL, env=environment))
            stack.callback(process.kill)
        yield
