"""The outcome's column as the numbers that its family takes."""

import numpy as np

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Floats
from mcsel.core.likelihood import BINOMIAL, FAMILIES
from mcsel.own_data.design import Columns, Design
from mcsel.own_data.factors import levels_of
from mcsel.own_data.formula import Variable
from mcsel.reader.table import Table

# The event is second. 1 and 2 aren't plain: a survey's yes is often 1, and R's `as.integer` makes it 2.
_PLAIN_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))


def outcome_labels(table: Table, column: int, family: str) -> list[str] | None:
    """Those of a binary outcome that isn't written in numbers."""
    labels = levels_of(table, column)
    if family == BINOMIAL.name:
        return labels
    if labels and len(labels) == 2 and all(map(str.isalpha, labels)) and set(labels) != {"False", "True"}:
        held = f"{brief(table.names[column])} holds the labels {brief(labels[0])} and {brief(labels[1])}"
        raise InputError(f"{held}; --family binomial fits a logistic regression to them")
    return None


def _events(columns: Columns, name: str, event: str | None) -> Floats:
    """1 in the rows of the event, and 0 in the others. Letter case doesn't count."""
    labels, places = columns.coded(name)
    folded = np.array([label.casefold() for label in labels])
    spelling = {folded[place]: brief(labels[place]) for place in np.unique(places)}
    values = list(spelling.values())
    if len(values) > 2:
        held = f"{brief(name)} has {len(values):,}, among them {', '.join(values[:3])}"
        raise InputError(f"family binomial needs an outcome of two values, such as 0s and 1s, and {held}")
    held = f"{brief(name)} holds {' and '.join(values)}"
    if event is None:
        event = next((pair[1] for pair in _PLAIN_PAIRS if spelling.keys() <= set(pair)), None)
        if event is None:
            raise InputError(f"{held}; say with --event which of them is the event, whose chance is modelled")
    elif (event := event.casefold()) not in spelling:
        raise InputError(f"event: {held}, but not {brief(event)}")
    if event in spelling and (name in columns.levels or not spelling.keys() <= {"0", "1"} or event == "0"):
        columns.table.notes.append(f"The event, whose chance is modelled, is that {name} is {spelling[event]}.")
    return (folded == event)[places].astype(float)


def outcome_values(outcome: Variable, columns: Columns, family: str, event: str | None, log: bool) -> Floats:
    name, likelihood = outcome.columns[0], FAMILIES[family]
    if likelihood == BINOMIAL and outcome.plain:
        return _events(columns, name, event)
    if event is not None:
        raise InputError("event is for the family binomial, with a plain column as the outcome")
    made = columns.values[name][None] if outcome.plain else Design([(outcome,)], True, columns).x
    if len(made) > 1 or outcome.factor:
        raise InputError("formula: the left side must be one column of numbers")
    values = np.ascontiguousarray(made[0])
    if log and (bad := values <= 0).any():
        raise columns.fail(bad, name, f"{values[bad][0]:g} has no logarithm")
    if (bad := ~likelihood.possible(values)).any():
        raise columns.fail(bad, name, f"family {family} needs {likelihood.outcomes}, not {values[bad][0]:g}")
    return np.log(values) if log else values
