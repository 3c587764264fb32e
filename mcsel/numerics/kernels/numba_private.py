"""All that mcsel needs of numba beyond its documented interface. Check this file first when numba is upgraded."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, SimpleNamespace
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import impl_ret_borrowed
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.core.types.functions import BaseFunction
from numba.np.random import _constants

from mcsel.config.fingerprint import digest
from mcsel.numerics import kernel_cache

SAFE_CONVERSION = Conversion.safe
ZIGGURAT = _constants  # NumPy's tables, which NumPy itself doesn't expose
borrowed = impl_ret_borrowed  # counts a reference to a value that its maker doesn't own

_CACHE_LINE = 64  # bytes
# They serve closures, `with` blocks, array expressions and inlined overloads, which no kernel has.
_IDLE_PASSES = {"inline_closure_likes", "with_lifting", "nopython_rewrites", "inline_overloads"}


class _Cache(NullCache):
    """In place of numba's own, which trusts a damaged file and misses a change to a callee in another module."""

    def __init__(self, name: str, source: str) -> None:
        self.name, self.source = name, source

    def _file(self, codegen: Any) -> str:
        libraries = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
        target = codegen.magic_tuple(), numba.config.BOUNDSCHECK  # the system, the CPU and its features
        return f"{self.name}-{digest(self.source, repr(libraries), repr(target))[:32]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that loading needs of `refresh`, whose imports take a quarter second
        content = kernel_cache.load(self._file(target_context.codegen()))
        return CompileResult._rebuild(target_context, *pickle.loads(content)) if content else None

    def save_overload(self, sig: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses that hold only in this process
            kernel_cache.save(self._file(result.codegen), serialize.dumps(result._reduce()))


class _KernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(step, text) for step, text in pipeline.passes if step.name() not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


def entry_point(function: Callable[..., Any], source: str, **options: Any) -> Any:
    """A dispatcher for Python to call, kept on disk under the key of its `source`."""
    dispatcher = numba.njit(no_cfunc_wrapper=True, pipeline_class=_KernelCompiler, **options)(function)
    dispatcher._cache = _Cache(function.__name__, source)
    return dispatcher


class _LinkOnly(JITCodeLibrary):
    """A callee is only ever linked into kernels, so it needs no optimising and no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def _optimize_final_module(self) -> None:
        pass


class _CalleeCompiler(_KernelCompiler):
    def define_pipelines(self) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def callee(function: Callable[..., Any], counts_references: bool, **options: Any) -> Any:
    """A dispatcher for kernels to call. numba would otherwise compile it anew for each literal argument."""
    options |= {"pipeline_class": _CalleeCompiler}
    dispatcher = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=counts_references, **options)(function)
    template = dispatcher.get_call_template

    def without_literals(arguments: Any, keywords: Any) -> Any:
        return template(tuple(map(types.unliteral, arguments)), keywords)

    dispatcher.get_call_template = without_literals
    return dispatcher


@contextmanager
def optimising(level: int) -> Iterator[None]:
    """numba's settings are global, and the user's own numba code must keep theirs."""
    with global_compiler_lock:
        previous = numba.config.OPT
        numba.config.OPT = type(previous)(level)
        try:
            yield
        finally:
            numba.config.OPT = previous


@contextmanager
def remembering_signatures() -> Iterator[None]:
    """numba resolves each `a[i]` or `a + b` afresh, several times over, by trying all its overloads in turn."""
    resolve, known = BaseFunction.get_call_type, {}

    def remembered(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function.typing_key, BuiltinFunctionType):
            return resolve(function, context, arguments, keywords)
        if (key := (function, *arguments)) not in known:
            known[key] = resolve(function, context, arguments, keywords)
        return known[key]

    BaseFunction.get_call_type = remembered
    try:
        yield
    finally:
        BaseFunction.get_call_type = resolve


def allocate(context: Any, builder: Any, size: Any) -> tuple[Any, Any]:
    """Emit the allocation of `size` bytes that start on a cache line, and give their address and their owner."""
    owner = context.nrt.meminfo_alloc_aligned(builder, size, _CACHE_LINE)
    return context.nrt.meminfo_data(builder, owner), owner
