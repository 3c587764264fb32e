"""A results folder: replaced as a whole, without touching anyone else's files.

New files are written to `.mcsel/staging`. Renaming that to `.mcsel/ready` is the commit; the files
then move up one by one, and until they all have, a reader looks in `ready` first. What they
replace is kept in `.mcsel/previous` meanwhile, to be put back if one of them can't move.
"""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mcsel.config.exceptions import InputError, McselError
from mcsel.results.seal import report_files

PRIVATE = ".mcsel"
RUN_ID = b"mcsel_run_id"


def locate(folder: Path, name: str) -> Path:
    ready = folder / PRIVATE / "ready" / name
    return ready if ready.exists() else folder / name


def read_manifest(path: Path) -> dict[str, Any] | None:
    """None unless the file is a run.json of ours."""
    try:
        manifest = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    is_ours = isinstance(manifest, dict) and {"format_version", "run_id", "tables"} <= manifest.keys()
    return manifest if is_ours else None


def _ours(path: Path) -> bool:
    import pyarrow
    from pyarrow.parquet import read_schema

    if path.name == "run.json":
        return read_manifest(path) is not None
    try:
        return RUN_ID in (read_schema(path).metadata or {})
    except (pyarrow.ArrowException, OSError):  # ours if it is a damaged table that our run.json lists
        return path.is_file() and path.stem in (read_manifest(path.with_name("run.json")) or {}).get("tables", ())


def _refuse_strangers(folder: Path, names: list[str]) -> None:
    for path in (folder / name for name in names):
        if path.exists() and not _ours(path):
            raise InputError(f"{path} is not a file that mcsel wrote, or is damaged; move it, or choose another --out")


def _outdated(folder: Path, manifest: dict[str, Any]) -> list[Path]:
    """Our files that the run in `manifest` doesn't replace, and that would be wrong beside it."""
    before = read_manifest(folder / "run.json") or {}
    dropped = [name for name in before.get("tables", ()) if name not in manifest["tables"] and name.isidentifier()]
    others = (folder / f"{name}.parquet" for name in dropped)
    files = [path for path in others if path.exists() and _ours(path)]
    if any(before.get(key) != manifest.get(key) for key in ("run_id", "spec")):
        report = report_files(folder)
        files += report
        if before and (page := folder / "report.html").exists() and page not in report:
            logging.getLogger("mcsel").warning("Note: %s was edited, so it stays, but it isn't of this run.", page)
    return files


def _keep(path: Path, backup: Path) -> None:
    if not path.exists() or backup.exists():
        return
    backup.parent.mkdir(parents=True, exist_ok=True)
    try:
        backup.hardlink_to(path)
    except OSError:  # some file systems have no links
        draft = backup.with_name(f"{backup.name}.part")
        shutil.copyfile(path, draft)
        draft.rename(backup)


def _undo(folder: Path, names: list[str]) -> None:
    """Until `ready` is renamed the new run is still whole to a reader, so a crash on the way loses nothing."""
    ready, previous = folder / PRIVATE / "ready", folder / PRIVATE / "previous"
    for name in names:
        if not (ready / name).exists():
            (folder / name).replace(ready / name)
    for backup in [path for path in previous.rglob("*") if path.is_file() and path.suffix != ".part"]:
        if not (path := folder / backup.relative_to(previous)).exists():
            shutil.move(backup, path)
    shutil.rmtree(ready.with_name("staging"), ignore_errors=True)
    shutil.rmtree(ready.rename(ready.with_name("staging")), ignore_errors=True)
    shutil.rmtree(previous, ignore_errors=True)


def _finish(folder: Path) -> None:
    ready, previous = folder / PRIVATE / "ready", folder / PRIVATE / "previous"
    if manifest := read_manifest(ready / "run.json"):
        names = [*(f"{name}.parquet" for name in manifest["tables"]), "run.json"]
        outdated = _outdated(folder, manifest)
        try:
            for path in [*outdated, *(folder / name for name in names if (ready / name).exists())]:
                _keep(path, previous / path.relative_to(folder))
                if path in outdated:
                    path.unlink()
                else:
                    (ready / path.name).replace(path)
        except OSError as error:
            _undo(folder, names)
            raise McselError(
                f"can't replace {path}: {error.strerror or error}. If a program has it open, close that and run "
                "again; the work is stored, and the earlier results are untouched"
            ) from None
        if any(path.parent != folder for path in outdated):
            with suppress(OSError):  # it holds someone else's files
                (folder / "figures").rmdir()
    for name in ("ready", "previous"):
        shutil.rmtree(folder / PRIVATE / name, ignore_errors=True)


@contextmanager
def claimed(folder: Path, tables: list[str]) -> Iterator[Path]:
    """Hold the folder against other runs. Yields the private folder."""
    import filelock

    from mcsel.results.lock import exclusive

    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, not a folder")
        _refuse_strangers(folder, ["run.json", *(f"{name}.parquet" for name in tables)])
        (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
        with exclusive(folder / PRIVATE):
            _finish(folder)
            yield folder / PRIVATE
    except filelock.Timeout:
        raise InputError(f"another run is using {folder}; wait for it, or choose another --out") from None
    except (ConnectionError, TimeoutError):  # not the disk's doing
        raise
    except OSError as error:
        raise McselError(f"can't write to {folder}: {error.strerror or error}. Earlier results are untouched") from None


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, whose files replace the results if the block ends well."""
    staging = folder / PRIVATE / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
        for path in staging.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        _refuse_strangers(folder, [path.name for path in staging.iterdir()])
        staging.rename(staging.with_name("ready"))
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _finish(folder)
