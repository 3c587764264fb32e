"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import contextlib
import gc
import io
import logging
import os
import signal
import sys
from typing import Any

import typer

from mcsel.cli import own_data, studies
from mcsel.config.exceptions import InputError, McselError
from mcsel.config.interrupts import heeded

app = typer.Typer(
    help="How often does this way of choosing a model find the right one, at my sample size?",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (*studies.COMMANDS, *own_data.COMMANDS):
    app.command()(_command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"mcsel {version('mcsel')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Print the version."),
) -> None:
    pass


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up now, since a progress bar redirects it


class _Interrupted(BaseException):
    """Not KeyboardInterrupt, which typer would turn into its own message."""


def _interrupt(number: int, frame: Any) -> None:
    raise _Interrupted


def _status(error: BaseException) -> tuple[int, str] | None:
    if isinstance(error, _Interrupted):
        return 130, "Interrupted. A run keeps its finished work, and resumes when it is started again."
    if isinstance(error, McselError | OSError | MemoryError):
        return 2 if isinstance(error, InputError) else 1, f"error: {str(error) or 'out of memory'}"
    return None


def _set_encodings() -> None:
    """A file or a pipe gets UTF-8, whatever the system's code page. A terminal keeps the encoding that it shows."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


def main() -> None:
    logging.getLogger("mcsel").addHandler(_Stderr())
    logging.getLogger("mcsel").setLevel(logging.INFO)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin while the rest loads
    _set_encodings()
    atexit.register(gc.freeze)  # or Python ends by searching all of numba and pandas for garbage, several times
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup ignores it
        signal.signal(signal.SIGHUP, _interrupt)
    try:
        with heeded():
            app(prog_name="mcsel")
    except BaseException as error:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # only the exit is left
        if (found := _status(error)) is None:
            raise
        with contextlib.suppress(OSError):
            print(found[1], file=sys.stderr)
        sys.exit(found[0])
