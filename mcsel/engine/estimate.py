"""How long a study will take, from a little of it."""

import time
from contextlib import closing

from mcsel.config.exceptions import InputError
from mcsel.engine.job import Job
from mcsel.engine.keys import keys_of
from mcsel.engine.runner import Runner
from mcsel.engine.runs import explained
from mcsel.engine.store import in_memory
from mcsel.study.cell import Cell
from mcsel.study.loading import Study
from mcsel.study.pipeline import foreseen_seconds, summarise

_BUDGET = 2.0  # seconds; a batch that is guessed to take longer isn't run
_SAMPLED_CELLS = 5
_TIMED_ROWS, _MOST_REPEATS = 50_000, 50
_FEW_CELLS = 200


def _table_seconds(job: Job, among: int) -> float:
    """Of one cell `among` so many, which share the cost of a file and of their models' labels."""
    import pyarrow as pa

    from mcsel.engine.table_files import TableFile

    cells, tally = pa.Table.from_pylist([job.cell.columns]), job.total()
    pieces = summarise(job.cell, tally)
    rows = sum(len(next(iter(columns.values()))) for _, columns in pieces)
    repeats, began = min(_TIMED_ROWS // rows + 1, _MOST_REPEATS, among), time.perf_counter()
    files = {name: TableFile(pa.MockOutputStream(), cells, {}) for name, _ in pieces}
    for _ in range(repeats):
        for name, columns in summarise(job.cell, tally):
            files[name].add(0, columns)
    for file in files.values():
        with closing(file):
            file.flush()
    return (time.perf_counter() - began) / repeats


def _has_large_tables(study: Study) -> bool:
    """Others take less time to write than loading the libraries to time them."""
    return len(study.cells) > _FEW_CELLS or study.most_rows() > _TIMED_ROWS


def _cell_seconds(cell: Cell, study: Study, with_tables: bool) -> float:
    replications = study.outline.replications
    count = min(cell.batch, replications)
    with in_memory() as store:
        job = Job(cell, keys_of(cell), store, count)
        runner = Runner([job], store)
        with explained([job], study):
            runner.try_out(_BUDGET)
        if not job.finished:
            return (runner.spent + runner.left) / count * replications
        each = max(job.seconds or 0.0, sum(job.paces.values()))
        return each * replications + (_table_seconds(job, len(study.cells)) if with_tables else 0.0)


def _foreseen(cell: Cell) -> float:
    try:
        return foreseen_seconds(cell)
    except InputError:  # a trial will meet it again, and say where
        return 0.0


def estimate_seconds(study: Study) -> tuple[float, bool]:
    """The time on one core, from a few cells spread over the study; and whether any could be timed."""
    ranked = sorted(study.cells, key=lambda cell: cell.cost)
    ranks = {(len(ranked) - 1) * i // (_SAMPLED_CELLS - 1) for i in range(_SAMPLED_CELLS)}
    measured = guessed = 0.0
    out_of_time, with_tables = False, _has_large_tables(study)
    for cell in (ranked[rank] for rank in sorted(ranks)):
        began, foreseen = time.perf_counter(), _foreseen(cell)
        if not out_of_time and (foreseen or cell.cost) * cell.batch <= _BUDGET:
            measured += _cell_seconds(cell, study, with_tables)
            guessed += cell.cost
            out_of_time = time.perf_counter() - began > _BUDGET
        elif foreseen:
            measured += foreseen * study.outline.replications
            guessed += cell.cost
    scale = measured / guessed if guessed else study.outline.replications
    return scale * sum(cell.cost for cell in study.cells), bool(guessed)
