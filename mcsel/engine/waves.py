"""Cutting pending work into tasks. A pool has no back-pressure, so it gets one bounded wave at a time."""

from collections.abc import Iterator
from math import ceil

from mcsel.config.fingerprint import fingerprint
from mcsel.engine.job import Job, Work
from mcsel.engine.task import Piece, Task
from mcsel.study.rows import kept_width

_USUAL_TASK, LONGEST_TASK = 2.0, 5.0  # seconds, which a kill can lose
_SHORTEST_OWN_TASK = 0.25  # in this process, where a task costs nothing to send
_LEAST_OVERHEADS = 10  # a task lasts this many times what it costs to send
_OVERRUN, _LEAST_DEADLINE = 1.5, 0.5  # a task stops at this multiple of its planned time, or after these seconds
_PIECE_SECONDS = 3e-4  # besides its replications
_HELD_VALUES = 2**21  # the most numbers that travel with a piece

Pending = list[tuple[int, Work]]  # each with its job's index


def seconds_of(pending: Pending) -> float:
    return sum((work.span[1] - work.span[0]) * work.seconds + _PIECE_SECONDS for _, work in pending)


def _piece(index: int, job: Job, work: Work, seconds: float) -> Piece:
    """The start of some work, of about this many seconds. A tally takes whole batches."""
    cell, (start, stop) = job.cell, work.span
    count = seconds / work.seconds
    if work.places:
        return Piece(index, cell, (start, min(start + ceil(count), stop)), work.places)
    if cell.keep:
        count = min(count, _HELD_VALUES / kept_width(cell))
    if job.paces:  # its stored decisions travel with it
        count = min(count, _HELD_VALUES / (cell.regressors + 2))
    span = start, min(start + ceil(count / cell.batch) * cell.batch, stop)
    return Piece(index, cell, span, known=job.known(span))


def wave(jobs: list[Job], pending: Pending, workers: int, seconds: float, overhead: float) -> Iterator[Task]:
    """About `seconds` of work for each worker. Tasks shrink towards the end, so that all finish together."""
    left = min(seconds_of(pending), seconds * workers)
    to_keep_up = min(overhead * workers, LONGEST_TASK, left / workers)  # the parent, with very many workers
    shortest = max(to_keep_up, _LEAST_OVERHEADS * overhead) if overhead else _SHORTEST_OWN_TASK
    queue = pending[::-1]
    while queue and left > 0:
        size = max(min(left / (2 * workers), _USUAL_TASK), shortest)
        pieces, used = [], 0.0
        while queue and used < size:
            index, work = queue.pop()
            pieces.append(_piece(index, jobs[index], work, size - used))
            start, middle = pieces[-1].span
            used += (middle - start) * work.seconds + _PIECE_SECONDS
            if middle < work.span[1]:
                queue.append((index, work._replace(span=(middle, work.span[1]))))
                break
        left -= used
        yield Task(pieces, max(_OVERRUN * size, _LEAST_DEADLINE), fingerprint())
