"""Numbers rounded to the digits that their Monte Carlo errors support."""

from dataclasses import dataclass
from math import ceil, floor, isfinite, isnan, log10

from mcsel.measures.monte_carlo import wilson

MISSING = "-"
_MOST_DIGITS = 10


@dataclass(frozen=True, slots=True)
class Entry:
    """One place in a table: a value, what goes in parentheses after it, and "best", "tied" or no mark."""

    value: str
    error: str = ""
    mark: str = ""


def _last_place(error: float) -> int:
    """The power of ten to round to: the error keeps one digit, or two if the first is a 1."""
    return floor(log10(error / 1.95))


def measured(value: float, error: float) -> Entry:
    if not isfinite(value):
        return Entry(MISSING if isnan(value) else str(value))
    if not 0 < error < float("inf"):
        digits = _MOST_DIGITS if value == round(value) else 4
        return Entry(f"{value:z.{digits}g}", "0" if error == 0 else "")
    lead = floor(log10(max(abs(value), error)))
    place = max(_last_place(error), lead + 1 - _MOST_DIGITS)
    exponent = 0 if -5 <= lead <= 5 else lead

    def shown(number: float) -> str:
        digits = f"{round(number, -place) / 10.0**exponent:z.{max(exponent - place, 0)}f}"
        return f"{digits}e{exponent}" if exponent else digits

    return Entry(shown(value), shown(max(error, 10.0**place)))


def rate(value: float, error: float, total: float) -> Entry:
    """At 0 or 1 the plain error is 0, so the far end of Wilson's interval, rounded outwards, takes its place."""
    if value not in (0, 1):
        return measured(value, error)
    reach = float(sum(wilson(0.0, total)))
    decimals = -_last_place(reach)
    reach = ceil(reach * 10**decimals) / 10**decimals
    return Entry(f"{value:.{decimals}f}", f">{1 - reach:.{decimals}f}" if value else f"<{reach:.{decimals}f}")
