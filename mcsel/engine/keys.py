"""What stored work is filed under. A user's function may read anything, so its first results count too."""

import json
from dataclasses import dataclass

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.config.fingerprint import digest, fingerprint
from mcsel.criteria.custom import UserCriterion
from mcsel.selectors.selector import Selector
from mcsel.selectors.tuned import Tuned
from mcsel.study.cell import Cell, plain
from mcsel.study.pipeline import context_of, draw

_PROBED = 8  # replications


@dataclass(frozen=True)
class Keys:
    inputs: str  # a hash of all that the cell is made from, besides mcsel itself
    tallies: str
    decisions: dict[int, str]  # by place, of the selectors that may be slow


def _key(*parts: str | bytes) -> str:
    return digest(*parts, fingerprint())[:32]


def _as_bytes(arrays: list[np.ndarray | None]) -> list[bytes]:
    return [array.tobytes() for array in arrays if array is not None]


@np.errstate(all="ignore")
def _first_results(cell: Cell) -> tuple[list[bytes], list[bytes]]:
    """Of a user's process, and of their criteria."""
    own = [one for one in cell.selectors if isinstance(one, Tuned) and isinstance(one.criterion, UserCriterion)]
    if not own and not hasattr(cell.dgp, "function"):
        return [], []
    try:
        sample = draw(cell, 0, _PROBED)
        context = context_of(cell, sample, 0)
        scores = [one.criterion.values(context.path(one.candidates), context) for one in own]
    except InputError:  # the run itself reports it
        return [], []
    return _as_bytes([sample.y, sample.x, sample.mean]), _as_bytes(scores)


def _decisions_key(cell: Cell, selector: Selector, data: list[bytes]) -> str:
    """It leaves out the cell's other parts, so that changing those doesn't redo a slow selector."""
    description = cell.description
    process = [description[key] for key in ("n", "seed", "rng", "dgp")]
    own = json.dumps([process, selector.model_dump(exclude={"label"})], default=plain)
    return _key(own, *data) if hasattr(cell.dgp, "function") else _key(own)


def keys_of(cell: Cell) -> Keys:
    data, scores = _first_results(cell)
    inputs = digest(cell.description_text, *data, *scores)
    decisions = {place: _decisions_key(cell, one, data) for place, one in enumerate(cell.selectors) if one.effort > 1}
    return Keys(inputs, _key(inputs), decisions)
