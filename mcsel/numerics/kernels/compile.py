"""How kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, wraps
from inspect import getfile, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import numba
from numba import types
from numba.core import event
from numpy.typing import NDArray

from mcsel.config import interrupts
from mcsel.config.exceptions import McselError
from mcsel.config.garbage import one_collection
from mcsel.numerics import kernel_cache
from mcsel.numerics.kernels.numba_private import callee, entry_point, optimising, remembering_signatures

if numba.config.DISABLE_JIT:
    raise McselError("mcsel's kernels only run compiled: unset NUMBA_DISABLE_JIT")

F = TypeVar("F", bound=Callable[..., Any])

# A kernel's annotations are its one compiled signature: any strides will do, so that views,
# transposes and broadcasts never cause a second compilation.
In1 = Annotated[NDArray[Any], types.Array(types.float64, 1, "A", readonly=True)]
In2 = Annotated[NDArray[Any], types.Array(types.float64, 2, "A", readonly=True)]
In3 = Annotated[NDArray[Any], types.Array(types.float64, 3, "A", readonly=True)]
Out1 = Annotated[NDArray[Any], types.Array(types.float64, 1, "A")]
Out2 = Annotated[NDArray[Any], types.Array(types.float64, 2, "A")]
Out3 = Annotated[NDArray[Any], types.Array(types.float64, 3, "A")]
Flat = Annotated[NDArray[Any], types.Array(types.float64, 1, "C")]
Words = Annotated[NDArray[Any], types.Array(types.uint32, 1, "C")]
Index = Annotated[NDArray[Any], types.Array(types.int64, 1, "A", readonly=True)]
Index2 = Annotated[NDArray[Any], types.Array(types.int64, 2, "A", readonly=True)]
IndexOut1 = Annotated[NDArray[Any], types.Array(types.int64, 1, "A")]
IndexOut2 = Annotated[NDArray[Any], types.Array(types.int64, 2, "A")]
Flags1 = Annotated[NDArray[Any], types.Array(types.boolean, 1, "A", readonly=True)]
Flags2 = Annotated[NDArray[Any], types.Array(types.boolean, 2, "A", readonly=True)]
Flags3 = Annotated[NDArray[Any], types.Array(types.boolean, 3, "A", readonly=True)]
FlagsOut1 = Annotated[NDArray[Any], types.Array(types.boolean, 1, "A")]
FlagsOut2 = Annotated[NDArray[Any], types.Array(types.boolean, 2, "A")]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


@cache
def _announce() -> None:
    logging.getLogger("mcsel").info("Compiling kernels; later runs skip this.")


class _Before(event.Listener):
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def on_start(self, event: Any) -> None:
        self.action()

    def on_end(self, event: Any) -> None:
        pass


def before_compiling(action: Callable[[], None]) -> AbstractContextManager[object]:
    """Within the block, call `action` whenever numba is about to compile a function that it couldn't load."""
    return cast(AbstractContextManager[object], event.install_listener("numba:compile", _Before(action)))


def _compile(function: Callable[..., Any], optimisation: int, source: str) -> Callable[..., Any]:
    hints = [parameter.annotation for parameter in signature(function).parameters.values()]
    arguments = tuple(_SCALARS.get(hint) or get_args(hint)[1] for hint in hints)
    # LLVM's callbacks and finalisers swallow an interrupt or crash on it, so it waits for the next compiler pass.
    with (
        interrupts.held() as deliver,
        one_collection(),  # which runs the finalisers of what compiling left behind
        optimising(optimisation),
        remembering_signatures(),
        before_compiling(_announce),
        event.install_listener("numba:run_pass", _Before(deliver)),
    ):
        dispatcher = entry_point(function, source, nogil=True, error_model="numpy")
        dispatcher.compile(arguments)
        dispatcher.disable_compile()
    return cast(Callable[..., Any], dispatcher)


def kernel(function: F, optimisation: int = 1) -> F:
    """A loop that Python calls. It is compiled on first use, so a study pays only for what it needs.

    It takes arrays and numbers, and returns at most numbers. For any other object numba calls back into
    Python, and crashes if an interrupt lands there.

    Lanes are vectors already, and higher levels only unroll loops of two or three turns, at a loss.
    """
    if function.__closure__:
        raise TypeError("a kernel is cached by its source alone, so it can't be a closure")
    source = kernel_cache.source_key(Path(getfile(function)))  # read now, since the file may be edited later
    compiled = cache(lambda: _compile(function, optimisation, source))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments)

    return cast(F, call)


def scalar_kernel(function: F) -> F:
    """A `kernel` with plain loops, for LLVM to vectorise."""
    return kernel(function, 3)


def _for_kernels(function: F, counts_references: bool = False) -> F:
    return cast(F, callee(function, counts_references, error_model="numpy", forceinline=True))


def inner(function: F) -> F:
    """A function that only kernels call. It borrows its arrays, which spares counting references."""
    return _for_kernels(function)


def allocating(function: F) -> F:
    """As `inner`, for a function that makes arrays."""
    return _for_kernels(function, counts_references=True)
