"""From finished jobs to a results folder."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from mcsel.config.fingerprint import digest
from mcsel.engine.job import Job
from mcsel.engine.manifest import manifest_text
from mcsel.engine.store import Store
from mcsel.engine.table_files import Metadata, TableFile, write_replications
from mcsel.results.folder import RUN_ID, replacing
from mcsel.study.loading import Study
from mcsel.study.pipeline import summarise


def _write_summaries(folder: Path, names: list[str], cells: pa.Table, jobs: list[Job], metadata: Metadata) -> None:
    with ExitStack() as stack:
        files = {name: TableFile(folder / f"{name}.parquet", cells, metadata) for name in names}
        for file in files.values():
            stack.enter_context(closing(file))
        by_measures = {tuple(job.cell.measures): job for job in jobs}
        if len(by_measures) > 1:  # as where only some cells have a binary outcome: all need the columns of any
            for job in by_measures.values():
                for name, columns in summarise(job.cell, job.total()):
                    files[name].expect(columns)
        for index, job in enumerate(jobs):
            for name, columns in summarise(job.cell, job.total()):
                files[name].add(index, columns)
        for file in files.values():
            file.flush()


def write_results(folder: Path, study: Study, jobs: list[Job], store: Store, timings: dict[str, Any]) -> None:
    """`jobs` has one entry for each cell. The same study always gets the same run id, and so the same bytes."""
    identities = (f"{cell.columns} {job.key} {job.limit}" for cell, job in zip(study.cells, jobs, strict=True))
    run_id, names = digest(*identities)[:16], study.tables
    cells, metadata = pa.Table.from_pylist([cell.columns for cell in study.cells]), {RUN_ID: run_id}
    with replacing(folder) as staging:
        _write_summaries(staging, names, cells, jobs, metadata)
        if study.outline.keep:
            write_replications(staging / "replications.parquet", cells, jobs, store, metadata)
        (staging / "run.json").write_text(manifest_text(study, run_id, names, jobs, timings), encoding="utf-8")
