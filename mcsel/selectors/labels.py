"""From a model's label, as a user wrote it, to its terms."""

import re
from functools import lru_cache

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.config.fields import squeezed
from mcsel.core.arima import Model
from mcsel.core.offer import Offer
from mcsel.core.structure import marks
from mcsel.core.terms import Role, Term, Terms, lag_terms, power_terms, regressor_names

_COMPARED_LABELS = 4096


class UnknownModel(InputError):
    pass


def _parsed(text: str) -> Terms | None:
    """The built-in spellings, so that ar(2) and arma(2,0), or x1+x2 and x2+x1, are one model."""
    if model := Model.read(text):
        return model.terms
    if found := re.fullmatch(r"arma\((\d{1,3}),(\d{1,3})\)", text):
        return lag_terms(int(found[1]), int(found[2]))
    if found := re.fullmatch(r"(ar|ma|poly)\((\d{1,3})\)", text):
        order = int(found[2])
        return {"ar": lag_terms(order), "ma": lag_terms(0, order), "poly": power_terms(order)}[found[1]]
    if found := re.fullmatch(r"ar\[(\d{1,3}(?:,\d{1,3})*)\]", text):
        return tuple(Term(Role.AR, lag) for lag in sorted(set(map(int, found[1].split(",")))))
    if found := re.fullmatch(r"(1|x\d{1,6}(?:\+x\d{1,6})*)(?:\|ar\((\d{1,3})\))?", text):
        columns = {int(number) - 1 for number in re.findall(r"x(\d+)", found[1])}
        return (*(Term(Role.REGRESSOR, column) for column in sorted(columns)), *lag_terms(int(found[2] or 0)))
    return None


def _is_offered(terms: Terms, offer: Offer) -> bool:
    if offer.listed is not None:
        return offer.grid.find(terms) is not None
    marked = marks(offer.terms, terms)
    return marked is not None and bool(marked[: offer.forced].all())


@lru_cache(maxsize=4096)
def read_label(label: str, offer: Offer, regressors: int) -> Terms:
    text, names = squeezed(label), regressor_names(regressors)
    terms = _parsed(text)
    if terms is not None and _is_offered(terms, offer):
        return terms
    if offer.listed is None:
        example = offer.label(offer.terms[: offer.forced + 2], names)
        raise UnknownModel(f"no candidate has the label {brief(label)}; write one as in {example}")
    models = map(offer.grid.terms_of, range(min(len(offer.grid), _COMPARED_LABELS)))
    by_label = {squeezed(offer.label(model, names)): model for model in models}
    if text not in by_label:
        smallest, largest = offer.grid.terms_of(offer.grid.order[0]), offer.grid.terms_of(offer.grid.order[-1])
        first, last = offer.label(smallest, names), offer.label(largest, names)
        hint = suggestion(text, by_label) if terms is None else f"they run from {first} to {last}"
        raise UnknownModel(f"no candidate has the label {brief(label)}; {hint}")
    return by_label[text]
