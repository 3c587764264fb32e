"""The simulation of `--reliability`, written as a spec to run and to vary."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from mcsel.config.exceptions import InputError
from mcsel.config.section import Section
from mcsel.config.user_code import UserFunction
from mcsel.core.terms import regressor_names
from mcsel.own_data.scenarios import LONGEST_NAME, Fields, Scenario
from mcsel.own_data.selection import Selection
from mcsel.selectors.selector import Selector


def _written(value: Any, folder: Path) -> Any:
    """As a spec in this folder would have it."""
    if isinstance(value, UserFunction):
        if not value.sources:
            raise InputError("a spec can hold a function only as file.py:name")
        return f"{os.path.relpath(value.sources[0][1], folder)}:{value.reference.rpartition(':')[2]}"
    if isinstance(value, Section):
        return _written_section(value, folder)
    return [_written(item, folder) for item in value] if isinstance(value, tuple | list) else value


def _written_section(section: Section, folder: Path) -> Fields | str:
    """Only the fields that differ from their defaults, or its bare name if none does."""
    fields, found = type(section).model_fields, {}
    for name, value in section:
        if name not in fields:  # an option of a user's function
            found[name] = _written(value, folder)
        elif value != fields[name].default:
            found[fields[name].alias or name] = _written(value, folder)
    if isinstance(section, Selector) or found.get("label") == found.get("name"):
        found.pop("label", None)
    if found.keys() & {"stability", "auto_arima"}:  # theirs follow from their other fields
        del found["candidates"]
    return found["name"] if list(found) == ["name"] else found


def save_spec(selection: Selection, scenarios: list[Scenario], spec: Fields, path: Path) -> None:
    kind, sample = scenarios[0].dgp["kind"], scenarios[0].sample
    design = None if scenarios[0].choosers[0].candidates.series else path.with_name(f"{path.stem}_design.csv")
    if any(scenario.dgp["kind"] != kind for scenario in scenarios):
        raise InputError("these selectors need processes of different kinds, so save their specs one at a time")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if taken := [target for target in (path, design) if target and target.exists()]:
        raise InputError(f"{taken[0]} exists already; move it first")
    spec = spec | {"n": sample.n, "dgp": {"kind": kind} | ({"x": {"file": design.name}} if design else {})}
    entries = {selector.label: _written(selector, path.parent.resolve()) for selector in selection.selectors}
    if selection.models:  # the criteria keep the short form
        short = [entries.pop(label) for label in selection.models.winners]
        spec |= {"candidates": short[0]["candidates"], "criteria": [entry["criterion"] for entry in short]}
    spec |= {"selectors": entries, "scenarios": {}} if entries else {"scenarios": {}}
    for number, scenario in enumerate(scenarios, 1):
        usable = len(scenario.model) <= LONGEST_NAME and scenario.model not in spec["scenarios"]
        fields = {key: value for key, value in scenario.dgp.items() if key != "kind"}
        spec["scenarios"][scenario.model if usable else f"model {number}"] = fields
    try:
        text = yaml.safe_dump(spec, sort_keys=False, default_flow_style=None, allow_unicode=True)
    except yaml.YAMLError:
        raise InputError("a spec can hold only numbers, text and lists as a function's fields") from None
    if design:
        pd.DataFrame(sample.x[0].T, columns=regressor_names(sample.x.shape[1])).to_csv(design, index=False, mode="x")
    with path.open("x", encoding="utf-8") as file:
        file.write(f"# If each chosen model were true, how often would each criterion or selector find it?\n{text}")
    selection.notes.append(f"Saved the simulation as {path}.")
