"""Holding Python's garbage collector back from work that makes very many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def one_collection() -> Iterator[None]:
    """Garbage is sought once, at the end and among the new objects, where Python would go through all many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()
