"""A user's own function, carried by value so that any worker can run it and any edit shows."""

import linecache
import sys
import threading
import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module, invalidate_caches
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, TypeVar

import cloudpickle
import numpy as np
from pydantic import PlainSerializer, WithJsonSchema

from mcsel.config.exceptions import InputError, UserCodeError, brief, suggestion
from mcsel.config.fields import Scope, read_by
from mcsel.config.fingerprint import digest
from mcsel.config.shared_random import borrowed_globals, generators_among, seed_globals, state_of
from mcsel.config.user_modules import PACKAGE, Source, held_by, passing_imports, pickled, sources_of

ONLY_RNG = "Draw every random number from its `rng` argument"
_MAIN = "_mcsel_user_file"
_IMPORTING = threading.RLock()  # a Dask worker's threads share sys.modules
_USE_GLOBALS: set[str] = set()  # digests of the functions that were seen to use `np.random` or `random`

Sources = tuple[Source, ...]
T = TypeVar("T")


class _Folder(MetaPathFinder, Loader):
    """Serves carried sources to `import`, but only while the user's code runs, so that no stale copy lingers."""

    def __init__(self, sources: Sources, modules: dict[str, ModuleType] | None = None) -> None:
        self.sources = {name: (file, content) for name, file, content in sources}
        self.modules = modules or {}
        self.paths: list[str] = []  # what the user's code has put in sys.path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        return spec_from_loader(name, self, is_package=self.sources[name][0].endswith("__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        file, content = self.sources[module.__name__]
        module.__file__ = file
        linecache.cache[file] = (len(content), None, content.decode(errors="replace").splitlines(True), file)
        with borrowed_globals():
            seed_globals(0)  # so that what a module draws as it loads is the same in every worker
            exec(compile(content, file, "exec"), vars(module))

    @contextmanager
    def visible(self) -> Iterator[None]:
        names, path = [*self.sources, *self.modules], sys.path.copy()
        hidden = {name: sys.modules.pop(name) for name in names if name in sys.modules}
        try:
            sys.modules.update(self.modules)
            sys.meta_path.insert(0, self)
            sys.path[:0] = self.paths
            with passing_imports(self.modules):
                yield
        finally:
            self.paths = [entry for entry in sys.path if entry not in path]
            sys.path[:] = path
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
            self.modules |= {name: sys.modules.pop(name) for name in names if name in sys.modules}
            sys.modules.update(hidden)


@lru_cache(maxsize=16)
def _folder(sources: Sources, loading: str) -> _Folder:
    return _Folder(sources)


@dataclass(frozen=True)
class UserFunction:
    reference: str
    sources: Sources = ()
    pickled: bytes = b""
    loading: str = ""  # new each time that a spec is read, so that every process runs the modules afresh

    @cached_property
    def digest(self) -> str:
        return digest(self.pickled, *(part for name, _, content in self.sources for part in (name, content)))

    @contextmanager
    def opened(self) -> Iterator[Callable[..., Any]]:
        if self.pickled:
            function, modules = self.call(cloudpickle.loads, self.pickled)
            with _IMPORTING, _Folder((), modules).visible():
                yield function
            return
        with _IMPORTING, _folder(self.sources, self.loading).visible():
            names, name = vars(self.call(import_module, _MAIN)), self.reference.rpartition(":")[2]
            if not is_user_code(names.get(name)):
                functions = [key for key, value in names.items() if callable(value)]
                hint = f"; {suggestion(name, functions)}" if functions else ""
                raise InputError(f"{self.reference}: the file has no such function{hint}")
            yield names[name]

    def for_each(
        self,
        generators: Callable[[], Iterable[np.random.Generator]],
        one: Callable[[Callable[..., Any], np.random.Generator, int], T],
    ) -> list[T]:
        """`one(function, rng, row)` for each replication of a batch, with results that depend on `rng` alone.

        If the function turns out to use `np.random` or `random`, the batch is redone with both seeded from each
        replication's generator. That is too slow to do for every function, and changes nothing for the others.
        """

        def batch(seeded: bool) -> list[T]:
            results = []
            for row, rng in enumerate(generators()):
                try:
                    if seeded:
                        seed_globals(_seed_beside(rng))
                    results.append(one(function, rng, row))
                except UserCodeError as error:
                    raise UserCodeError(str(error), row) from error.__cause__
            return results

        with self.opened() as function, self._without_own_generators(function), borrowed_globals() as used:
            if self.digest not in _USE_GLOBALS:
                results = batch(seeded=False)
                if not used():
                    return results
                _USE_GLOBALS.add(self.digest)
            return batch(seeded=True)

    @contextmanager
    def _without_own_generators(self, function: Callable[..., Any]) -> Iterator[None]:
        """A generator that outlives a call starts afresh in each worker, which would repeat its numbers."""
        generators = generators_among(held_by(function))
        before = [state_of(generator) for generator in generators]
        yield
        if [state_of(generator) for generator in generators] != before:
            raise UserCodeError(f"{self.reference} drew from a generator that it keeps between calls. {ONLY_RNG}")

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (Exception, SystemExit) as error:
            report = traceback.TracebackException.from_exception(error)
            ours = (str(PACKAGE), "<frozen", str(Path(import_module.__code__.co_filename)))
            report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
            raise UserCodeError(f"{self.reference} failed:\n{''.join(report.format()).rstrip()}") from error


def is_estimator(value: Any) -> bool:
    """In the manner of scikit-learn."""
    return hasattr(value, "fit")


def is_user_code(value: Any) -> bool:
    return callable(value) or is_estimator(value)


def _seed_beside(rng: np.random.Generator) -> int:
    """128 bits that are as particular to the replication as its numbers, but leave those as they are."""
    return int(digest(repr(state_of(rng)))[:32], 16)


def _from_file(reference: str, folder: Path, loading: str) -> UserFunction:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"expected file.py:name, not {brief(reference)}")
    try:
        path = (folder / file).resolve()
        main = _MAIN, str(path), path.read_bytes()
        # Loading it reports a broken file now, and shows the folders that it adds to sys.path.
        with UserFunction(reference, sources_of(main), loading=loading).opened():
            return UserFunction(reference, sources_of(main), loading=loading)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"can't read {brief(file)}: {getattr(error, 'strerror', error)}") from None


def _from_callable(function: Callable[..., Any], loading: str) -> UserFunction:
    name = getattr(function, "__name__", type(function).__name__)
    try:
        with _IMPORTING, passing_imports({}):
            return UserFunction(name, pickled=pickled(function), loading=loading)
    except Exception as error:
        raise InputError(f"the function can't be sent to workers: {error}") from None


def _read(value: Any, scope: Scope) -> UserFunction:
    value = scope.expand(value)
    if not (is_user_code(value) or isinstance(value, str)):
        raise InputError(f"expected file.py:name, not {brief(value)}")

    def load() -> UserFunction:
        invalidate_caches()  # of folders' listings, and of where a relative entry of sys.path leads
        loading = scope.once("loading", lambda: uuid.uuid4().hex)
        return _from_file(value, scope.folder, loading) if isinstance(value, str) else _from_callable(value, loading)

    return scope.once(("function", value if isinstance(value, str) else id(value)), load)


Function = Annotated[
    UserFunction,
    read_by(_read),
    PlainSerializer(lambda function: {"function": function.reference, "sha256": function.digest}),
    WithJsonSchema({"type": "string", "pattern": r"\.py:\w+$"}),
]
