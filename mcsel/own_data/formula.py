"""A model formula, such as `log(y) ~ a * C(b)`. formulaic evaluates Python, so it gets only what is checked here."""

import ast
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError, brief, suggestion

ELEMENTWISE = {
    name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
}
_BASES = ("poly", "bs")  # of several columns
_FUNCTIONS = (*ELEMENTWISE, "I", "C", "center", "scale", *_BASES)
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_COMPARISONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_NAME = r"`([^`]+)`|(?<![\w.%])([^\W\d][\w.]*+)(?! *(?:\(|=[^=]))"  # of a column, which may have dots as in R
_MAX_BASIS = 50
_MAX_LENGTH = 20_000
_MAX_PRODUCTS = 100_000


@dataclass(frozen=True)
class Variable:
    """One side of a formula's `:`."""

    name: str  # as it is printed
    columns: tuple[str, ...]
    code: str = "{0}"  # with a place for each column, so that no text of the user's is evaluated
    factor: bool = False  # whether it is a column within C()

    @classmethod
    def of_column(cls, name: str) -> "Variable":
        return cls(name, (name,))

    @property
    def plain(self) -> bool:
        return self.code == "{0}"


Product = tuple[Variable, ...]


def product_name(product: Product) -> str:
    return ":".join(variable.name for variable in product)


@dataclass(frozen=True)
class Formula:
    outcome: Variable | None
    products: Sequence[Product]
    intercept: bool = True
    has_dot: bool = False  # which stands for all the other usable columns
    mentioned: Sequence[str] = ()  # the columns in its text, even those that it takes away

    @classmethod
    def of_columns(cls, outcome: str, names: Sequence[str], intercept: bool) -> "Formula":
        return cls(Variable.of_column(outcome), [(Variable.of_column(name),) for name in names], intercept)

    @property
    def columns(self) -> list[str]:
        """Of the right side."""
        return list(dict.fromkeys(name for product in self.products for one in product for name in one.columns))

    @property
    def all_columns(self) -> list[str]:
        """Of both sides, the outcome's first."""
        return [*(self.outcome.columns if self.outcome else ()), *self.columns]


def _hidden(name: str) -> str:
    """Any name as one that Python can parse, even `yield` or `price ($)`."""
    is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")
    return name if is_plain else f"_x{name.encode().hex()}_"


def _shown(code: str) -> str:
    return re.sub(r"\b_x((?:[0-9a-f]{2})+)_", lambda found: bytes.fromhex(found[1]).decode(errors="replace"), code)


def _function(call: ast.Call) -> str:
    name = ast.unparse(call.func).removeprefix("np.")
    if name not in _FUNCTIONS:
        hint = "write C(column)" if name in ("factor", "as.factor") else suggestion(name, _FUNCTIONS)
        raise InputError(f"formula: {brief(name)} is not an allowed function; {hint}")
    return name


def _option(key: str | None, value: ast.expr) -> str:
    known = key in (None, "degree", "df") and isinstance(value, ast.Constant)
    if not (known and isinstance(number := getattr(value, "value", None), int) and number <= _MAX_BASIS):
        raise InputError(f"formula: poly and bs take degree and df, as whole numbers up to {_MAX_BASIS}")
    return f"{key}={number}" if key else str(number)


def _code(node: ast.expr, names: list[str], outermost: bool = False) -> str:
    """Written anew from the parts that are allowed. `names` collects the columns."""
    match node:
        case ast.Name(name):
            names.append(_shown(name))
            return f"{{{len(names) - 1}}}"
        case ast.Constant(int() | float() as number):
            return repr(float(number))  # a power of whole numbers could run for ever
        case ast.UnaryOp(ast.USub(), operand):
            return f"(-{_code(operand, names)})"
        case ast.BinOp(left, op, right) if type(op) in _SIGNS:
            return f"({_code(left, names)} {_SIGNS[type(op)]} {_code(right, names)})"
        case ast.Compare(left, [relation], [right]) if type(relation) in _COMPARISONS:
            return f"(1.0 * ({_code(left, names)} {_COMPARISONS[type(relation)]} {_code(right, names)}))"
        case ast.Call(_, arguments, keywords):
            function = _function(node)
            if function in _BASES and outermost and arguments:
                options = [_option(None, one) for one in arguments[1:]]
                options += [_option(one.arg or "", one.value) for one in keywords]
                if function == "bs":  # as R does, for a forecast beyond the range fitted
                    options.append("extrapolation='extend'")
                return f"{function}({', '.join([_code(arguments[0], names), *options])})"
            if function in ("C", *_BASES):
                raise InputError(f"formula: {function}() stands alone on a column, as in C(a) or poly(a, 2)")
            if len(arguments) != 1 or keywords:
                raise InputError(f"formula: {function}() takes one argument")
            return f"{function}({_code(arguments[0], names)})"
    raise InputError(
        f"formula: {brief(_shown(ast.unparse(node)))} is not allowed; use columns, numbers, + - * / **, comparisons "
        f"and the functions {', '.join(_FUNCTIONS)}"
    )


def _variable(factor: Any) -> Variable:
    if factor.eval_method.value == "lookup":
        return Variable.of_column(_shown(factor.expr))
    if factor.eval_method.value == "literal":
        raise InputError(f"formula: {factor.expr} is no column; arithmetic goes within I(), as in I(2 * a)")
    tree, shown = ast.parse(factor.expr, mode="eval").body, _shown(factor.expr.replace(" ** ", "^"))
    match tree:
        case ast.Call(ast.Name("C"), [ast.Name(name)], []):
            return Variable(_shown(name), (_shown(name),), factor=True)
    names: list[str] = []
    code = _code(tree, names, outermost=True)
    if not names:
        raise InputError(f"formula: {brief(shown)} has no column in it")
    return Variable(shown if isinstance(tree, ast.Call) else f"I({shown})", tuple(names), code)


def _most_products(node: Any, others: int) -> float:
    """A bound on the products that formulaic would form, since it tries them all."""
    if not hasattr(node, "operator"):
        return 1.0
    symbol, counts = node.operator.symbol, [_most_products(one, others) for one in node.args]
    if symbol == "**" and not hasattr(node.args[0], "operator"):  # which formulaic, like R, would take as the base
        raise InputError("formula: outside I(), ^ crosses terms; write a power as I(a^2), or use poly(a, 2)")
    if symbol == "**" and str(node.args[1]).isdecimal():
        return np.float64(counts[0]) ** min(int(str(node.args[1])), 1000) + int(str(node.args[1]))
    if symbol == ".":
        return others
    return sum(counts) + (float(np.prod(counts)) if symbol in ("*", ":", "/", "in") else 0.0)


def read_formula(text: Any, others: Sequence[str] = ()) -> Formula:
    """`others` are the columns that a dot stands for."""
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        raise InputError(f"formula: expected text of at most {_MAX_LENGTH:,} characters, as in 'y ~ a + b'")
    return _parsed(text, tuple(others))


@lru_cache(maxsize=8)  # in a loop over small data sets, parsing would take longer than choosing
def _parsed(text: str, others: tuple[str, ...]) -> Formula:
    from formulaic import Formula as Parsed
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    # R's power is no power in Python.
    code = re.sub(_NAME, lambda found: _hidden(found[1] or found[2]), text).replace("^", "**")
    available = {"__formulaic_variables_available__": list(map(_hidden, others))}
    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.TWOSIDED)
    try:
        with np.errstate(over="ignore"):
            if _most_products(parser.get_ast(code), len(others)) > _MAX_PRODUCTS:
                raise InputError("formula: it has too many interactions")
        parsed: Any = Parsed(code, _parser=parser, _context=available)
        has_dot = any(token.token == "." for token in parser.get_tokens(code))
        left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", parsed)
        if left is not None and [len(term.factors) for term in left] != [1]:
            raise InputError("formula: the left side is one column or function, as in log(y) or I(y / n)")
        products = [tuple(map(_variable, term.factors)) for term in right if str(term) != "1"]
        outcome = left and _variable(left[0].factors[0])
        mentioned = [quoted or bare for quoted, bare in re.findall(_NAME, text)]
        return Formula(outcome, products, len(products) < len(right), has_dot, mentioned)
    except (FormulaicError, SyntaxError, RecursionError, OverflowError) as error:
        reason = _shown(str(error).partition("\n")[0].rstrip("."))
        raise InputError(f"formula: can't read {brief(text)}: {reason}. An unusual name goes in `backticks`") from None
