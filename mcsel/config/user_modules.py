"""Finding the user's own modules that a function needs: those that aren't installed, and so may be edited."""

import dis
import io
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle

PACKAGE = Path(__file__).parent.parent
_INSTALLED = (str(PACKAGE), *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")))
_MOST_ITEMS = 20  # looked at in a list or dict, which may be a whole data set

Source = tuple[str, str, bytes]  # module name, file name, content


@cache  # every batch asks, and every study asks of all the modules in use
def _is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED) or bool(re.search(r"[/\\](site|dist)-packages[/\\]", file))


def _is_own(file: object) -> bool:
    return isinstance(file, str) and bool(file) and not _is_installed(file) and Path(file).exists()


def _location(name: str) -> Path | None:
    """The file or folder from which a top-level module of the user's would be imported now, or else once was."""
    with suppress(ImportError, ValueError, AttributeError):
        specs = [finder.find_spec(name, None) for finder in sys.meta_path]
        for spec in filter(None, [*specs, getattr(sys.modules.get(name), "__spec__", None)]):
            place, *_ = spec.submodule_search_locations or [spec.origin]
            if place:
                return Path(place) if _is_own(place) else None
    return None


def _is_own_module(module: object) -> bool:
    names = vars(module) if isinstance(module, ModuleType) else {}
    return _is_own(names.get("__file__") or next(iter(names.get("__path__", ())), None))  # a bare folder has no file


@contextmanager
def passing_imports(kept: dict[str, ModuleType]) -> Iterator[None]:
    """The user's modules that the block imports go to `kept`, since in `sys.modules` they would go stale."""
    before, bytecode = sys.modules.copy(), sys.dont_write_bytecode
    try:
        sys.dont_write_bytecode = True  # a .pyc file misses an edit of the same length within the same second
        yield
    finally:
        sys.dont_write_bytecode = bytecode
        if len(sys.modules) != len(before):
            added = [name for name in sys.modules.keys() - before.keys() if _is_own_module(sys.modules[name])]
            kept |= {name: sys.modules.pop(name) for name in added}


def _tree(path: Path, name: str) -> Iterator[Source]:
    if path.suffix == ".py" and path.is_file():
        yield name.removesuffix(".__init__"), str(path), path.read_bytes()
    elif path.is_dir() and any(path.glob("*.py")):
        if not (path / "__init__.py").exists():
            yield name, str(path / "__init__.py"), b""
        for child in sorted(path.iterdir()):
            if child.stem.isidentifier() and not (child.is_dir() and child.is_symlink()):
                yield from _tree(child, f"{name}.{child.stem}")


def sources_of(main: Source) -> tuple[Source, ...]:
    """A file, and what it reaches: any neighbour whose name it mentions, and the user's modules that it imports."""
    folder = Path(main[1]).parent
    found, seen = [main], {*sys.stdlib_module_names, "mcsel"}
    neighbours = {path.stem: path for path in sorted(folder.iterdir()) if path.suffix == ".py" or path.is_dir()}
    for _, _, content in found:  # which grows on the way
        text = content.decode(errors="replace")
        import_lines = re.findall(r"\b(?:import|from)[ \t]+(.*)", text)
        imported = set(re.findall(r"\w+", " ".join(import_lines)))
        for name in sorted(set(re.findall(r"\w+", text)) - seen):
            path = neighbours.get(name) or (_location(name) if name in imported else None)
            if path and (path.is_file() or name in imported):
                seen.add(name)
                found += _tree(path, name)
    return tuple(found)


def held_by(function: object) -> list[Any]:
    """What a function keeps between calls, directly or through the user's other functions, objects and modules."""
    found, seen = [function], {id(function)}
    for item in found:  # which grows on the way
        new = {id(part): part for part in _parts(item, item is function) if id(part) not in seen}
        found += new.values()
        seen |= new.keys()
    return found


def _parts(item: object, is_root: bool) -> list[Any]:
    if isinstance(item, list | tuple | dict):
        return list(islice(item.values() if isinstance(item, dict) else item, _MOST_ITEMS))
    if isinstance(item, partial):
        return [item.func, *item.args, *item.keywords.values()]
    if isinstance(item, MethodType):
        return [item.__self__, item.__func__]
    if isinstance(item, FunctionType) and not _is_installed(item.__code__.co_filename):
        parts = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values(), *item.__globals__.values()]
        for cell in item.__closure__ or ():
            with suppress(ValueError):  # it is empty
                parts.append(cell.cell_contents)
        return parts
    home = item if isinstance(item, ModuleType) else sys.modules.get(type(item).__module__)
    file = getattr(home, "__dict__", {}).get("__file__")
    if is_root or (file and not _is_installed(file)) or type(item).__module__ == "__main__":
        return list(getattr(item, "__dict__", {}).values())
    return []


class _Pickler(cloudpickle.Pickler):
    """It notes the modules that the pickled code imports."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.imports: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            self.imports |= {step.argval for step in dis.get_instructions(obj) if step.opname == "IMPORT_NAME"}
        return super().reducer_override(obj)


def _own_modules() -> dict[str, ModuleType]:
    """Those that have been imported, leaving out aliases."""
    found = {}
    for name, module in list(sys.modules.items()):
        names = vars(module) if isinstance(module, ModuleType) else {}
        if names.get("__name__") == name and _is_own(names.get("__file__")):
            found[name] = module
    return found


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name in modules.keys() - already:
            cloudpickle.register_pickle_by_value(modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        yield


def _package(module: str) -> str:
    return module.split(".")[0]


def pickled(function: Callable[..., Any]) -> bytes:
    """The function and the user's modules that it imports when it runs, all by value."""
    needed: set[str] = set()
    while True:  # until the modules that are carried import no further ones
        own, buffer = _own_modules(), io.BytesIO()
        carried = {name: own[name] for name in sorted(own) if _package(name) in needed}
        pickler = _Pickler(buffer)
        with _by_value(own):
            pickler.dump((function, carried))
        more = [name for name in pickler.imports if _package(name) not in needed and _location(_package(name))]
        if not more:
            return buffer.getvalue()
        needed |= {_package(import_module(name).__name__) for name in more}
