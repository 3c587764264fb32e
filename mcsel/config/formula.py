"""The one arithmetic evaluator. It knows numbers, names, five operators and a few functions."""

import ast
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError, brief, suggestion

MAX_LENGTH = 400


def lchoose(n: Any, k: Any) -> Any:
    """The logarithm of the binomial coefficient."""
    from scipy.special import gammaln

    return gammaln(n + 1) - (gammaln(k + 1) + gammaln(n - k + 1))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs, "ceil": np.ceil, "cos": np.cos, "exp": np.exp, "floor": np.floor, "lchoose": lchoose,
    "ln": np.log, "log": np.log, "log10": np.log10, "log2": np.log2, "max": np.maximum, "min": np.minimum,
    "round": np.rint, "sign": np.sign, "sin": np.sin, "sqrt": np.sqrt, "tanh": np.tanh,
}  # fmt: skip
_TWO_ARGUMENTS = ("lchoose", "max", "min")
CONSTANTS = {"pi": np.pi}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip

# A number, a variable's name, or a function followed by its operands.
Tree = float | str | tuple[Any, ...]


def _call(function: Callable[..., Any], operands: list[Any]) -> Any:
    """On single numbers, 0.3 - 0.1*3 is 0 and floor(1000^(1/3)) is 10, since such values decide which model is true."""
    result = function(*operands)
    if np.ndim(result):
        return result
    first = operands[0]
    if function in (np.add, np.subtract) and abs(result) < 1e-15 * abs(first):
        return 0.0
    if function in (np.floor, np.ceil) and np.isclose(first, np.rint(first), rtol=1e-14, atol=0):
        return np.rint(first)
    return result


def _apply(function: Any, operands: list[Tree]) -> Tree:
    if not all(isinstance(operand, float) for operand in operands):
        return (function, *operands)
    with np.errstate(all="ignore"):
        return _finite(float(_call(function, operands)))


def _finite(value: float) -> float:
    if not np.isfinite(value):
        raise InputError("part of it is not a finite number")
    return value


def _convert(node: ast.expr) -> Tree:
    """Every name starts with the underscore that `_parse` has marked it with."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return _finite(float(value) if value < 1e308 else np.inf)
        case ast.Name(id=name):
            return CONSTANTS.get(name[1:], name[1:])
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [_convert(operand)])
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [_convert(left), _convert(right)])
        case ast.Call(func=ast.Name(id=marked), args=args, keywords=[]):
            name = marked[1:].lower()
            if name not in FUNCTIONS:
                raise InputError(f"there is no function {name!r}; {suggestion(name, FUNCTIONS)}")
            count, wanted = (2, "2 arguments") if name in _TWO_ARGUMENTS else (1, "1 argument")
            if len(args) != count:
                raise InputError(f"{name} takes {wanted}")
            return _apply(FUNCTIONS[name], [_convert(arg) for arg in args])
    raise InputError("only numbers, names, + - * / ^ and functions such as sqrt(...) are allowed")


@lru_cache(maxsize=4096)
def _parse(text: str) -> Tree:
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula has at most {MAX_LENGTH} characters")
    source = " ".join(text.replace("^", "**").replace("−", "-").split())
    if re.fullmatch(r"-?\d+,\d+", source):
        raise InputError(f"{brief(text)} has a comma; write a decimal point, and no thousands separator")
    if re.fullmatch(r"[-+]?[\d./]+( [-+]?[\d./]+)+", source):
        raise InputError(f"{brief(text)} is several numbers; separate them with commas, or space a - on both sides")
    try:
        if not re.fullmatch(r"[\w +\-*/().,]*", source):
            raise SyntaxError
        # Marking every name lets `lambda` be one.
        marked = re.sub(r"(?<![\w.])(?=[^\W\d])", "_", source)
        with warnings.catch_warnings(action="error"):
            return _convert(ast.parse(marked, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        hint = "; write a product as 2*k" if re.search(r"\b\d+ ?[a-z(]", source) else ""
        raise InputError(f"{brief(text)} is neither a number nor a formula{hint}") from None
    except InputError as error:
        raise InputError(f"in the formula {brief(text)}, {error}") from None


def _names(tree: Tree) -> set[str]:
    if isinstance(tree, tuple):
        return set().union(*map(_names, tree[1:]))
    return {tree} if isinstance(tree, str) else set()


def variables(text: str, known: Collection[str]) -> set[str]:
    """The names that a formula uses, all of which must be known."""
    used = _names(_parse(text))
    if unknown := used.difference(known):
        name = min(unknown)
        hint = f"; {suggestion(name, known)}" if known else ""
        raise InputError(f"{brief(text)} is not a number, and {name!r} is not a known name{hint}")
    return used


def _evaluate(tree: Tree, values: Mapping[str, Any]) -> Any:
    if isinstance(tree, tuple):
        return _call(tree[0], [_evaluate(operand, values) for operand in tree[1:]])
    return np.asarray(values[tree], dtype=float) if isinstance(tree, str) else tree


def evaluate(text: str, values: Mapping[str, Any]) -> Any:
    """The formula's value, elementwise where names stand for arrays. It may be NaN or infinite."""
    with np.errstate(all="ignore"):
        return _evaluate(_parse(text), values)
