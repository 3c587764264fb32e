"""A paragraph that says how a study was done, from run.json alone."""

from collections.abc import Iterator
from typing import Any

from mcsel.config.fields import keyword
from mcsel.reporting.cells import Record, listing, replications, span
from mcsel.reporting.names import label
from mcsel.reporting.notes import search, troubles
from mcsel.results.tables import Tables

_FIELDS = {
    "sigma": "innovation standard deviation",
    "errors": "innovation distribution", "variance": "conditional variance", "rho": "error autoregression",
    "ar": "AR coefficients", "ma": "MA coefficients", "x": "regressors", "truth": "true model", "p": "AR order",
    "q": "MA order", "always": "forced regressors", "error_ar": "error AR order", "starts": "extra starting points",
}  # fmt: skip
_PHRASES = {
    "errors": "{} innovations", "search": "a search of {} subsets",
    "starts": "{} extra starting points", "coefficients": "coefficients {} from the intercept on",
    "max_terms": "at most {} selected terms",
}  # fmt: skip
_FLAGS = {"integrated": "a unit root", "mean": "a fitted mean", "intercept": "an intercept"}
_DEPENDENCE = ("correlation", "toeplitz", "blocks", "covariance", "columns")
_STREAMS = {"numpy": "", "r": ", with R's set.seed stream", "dorng": ", with the streams of R's doRNG"}


def _value(value: Any) -> str:
    if isinstance(value, list):
        run = len(value) > 2 and all(type(item) is int for item in value)
        if run and value == list(range(value[0], value[0] + len(value))):
            return f"{value[0]} to {value[-1]}"
        return _value(value[0]) if len(value) == 1 else f"({', '.join(map(_value, value))})"
    if isinstance(value, dict):
        name = value.get("kind") or value.get("formula") or value.get("distribution") or value.get("function")
        unsaid = ("kind", "formula", "distribution", "function", "sha256")
        parts = [key if v is True else f"{key} {_value(v)}" for key, v in value.items() if v and key not in unsaid]
        return f"{_value(name)} ({', '.join(parts)})" if name and parts else _value(name or ", ".join(parts) or "none")
    return f"{value:.6g}" if isinstance(value, float) else label(value)


def _written(value: Any) -> str:
    """A value as the spec has it, in which no zero goes unsaid and no list is a range."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_written(item)}" for key, item in value.items()) + "}"
    return f"({', '.join(map(_written, value))})" if isinstance(value, list) else label(value)


def _regressors(x: Record, counts: set[int]) -> str:
    count, known = max(counts), len(counts) == 1
    if x["file"]:
        return f"regressors from {label(x['file']['file'])}"
    if not count:
        return "no regressors"
    parts = ["the trend 1, ..., n as x1"] if x["trend"] else []
    if count > len(parts):
        law = x["distribution"]
        standardised = "low" not in law and "p" not in law and "covariance" not in x
        traits = [f"{key} {_written(x[key])}" for key in _DEPENDENCE if x.get(key)]
        if x["ar"]:
            traits.append(f"autoregression {_value(x['ar'])}")
        traits.append("drawn once" if x["fixed"] or law["kind"] == "grid" else "drawn anew")
        name = f"standardised {_value(law)}" if standardised else _written(law)
        drawn = count - len(parts)
        number = f"{drawn:,} " if known and drawn > 1 else ""
        parts.append(f"{number}{name} regressors ({', '.join(traits)})")
    return " and ".join(parts)


def _count_of_regressors(dgp: Record) -> int:
    """Only a regression has `rho` or `regressors`; a polynomial has one regressor."""
    return int(dgp.get("regressors", len(dgp.get("coefficients", ())) - 1 if "rho" in dgp else 1))


def _keyed(mapping: Any) -> Record:
    return {keyword(key): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}


def _varying(spec: Record, part: str, key: str) -> str:
    name, given = _FIELDS.get(key, key), _keyed(spec[part])
    swept = part == "dgp" and key in _keyed(spec.get("sweep")) and key not in str(given.get(key))
    if swept or key not in given:
        return f"{name} varied as below"
    overridden = part == "dgp" and any(key in _keyed(changes) for changes in spec.get("scenarios", {}).values())
    return f"{name} given by {_written(given[key])}" + (" unless a scenario says otherwise" if overridden else "")


def _goes_unsaid(resolved: list[Record], key: str) -> bool:
    if key == "sigma":  # it may follow from the signal-to-noise ratio, or give way to a covariance matrix
        has_covariance = all(one.get("covariance") and one["sigma"] == 1 for one in resolved)
        return has_covariance or all(one.get("snr") for one in resolved)
    return key in ("kind", "family", "firth")  # the name of the process, or of the fit, says it


def _constant(run: Record, part: str, key: str, resolved: list[Record]) -> str:
    """A field that is the same in all cells; nothing if that is as a reader would assume."""
    value = resolved[0].get(key)
    if key == "x" and isinstance(value, dict) and "distribution" in value:
        return _regressors(value, set(map(_count_of_regressors, resolved)))
    if key == "mean" and any(one.get("integrated") for one in resolved):
        return f"{'drift' if all(one.get('integrated') for one in resolved) else 'mean or drift'} {_value(value)}"
    if key == "search" and value in ("nested", "all") and "phrases" in run:  # the models' name says it
        return ""
    if key == "search" and value in ("forward", "backward"):
        return f"a {value} search"
    if key in _FLAGS and value is True:
        return _FLAGS[key]
    if key in _FLAGS and value is False:
        return f"no {key}" if part == "candidates" else ""
    if value in (None, []) or (key in ("rho", "error_ar") and value == [0]):
        return ""
    return _PHRASES.get(key, _FIELDS.get(key, key) + " {}").replace("{}", _value(value))


def _settings(run: Record, part: str) -> Iterator[str]:
    """Each field of the dgp or the candidates: its value, or how it changes between cells."""
    resolved = [cell[part] for cell in run["cells"]]
    for key in dict.fromkeys(key for one in resolved for key in one):
        if _goes_unsaid(resolved, key):
            continue
        if any(one.get(key) != resolved[0].get(key) for one in resolved):
            yield _varying(run["spec"], part, key)
        elif text := _constant(run, part, key, resolved):
            yield text


def _kinds(run: Record, part: str, plainly: str) -> str:
    """In the parts' own words, where run.json has them."""
    kinds = dict.fromkeys(plainly.format(cell[part]["kind"]) for cell in run["cells"])
    return " or ".join(run.get("phrases", {}).get(part, kinds))


def _process(run: Record) -> Iterator[str]:
    spec = run["spec"]
    kinds = _kinds(run, "dgp", "the {} process")
    yield f"Data were simulated from {kinds}, with {listing(_settings(run, 'dgp'))}."
    if scenarios := spec.get("scenarios"):
        changes = {
            name: ", ".join(f"{key} = {_written(value)}" for key, value in (fields or {}).items()) or "no change"
            for name, fields in scenarios.items()
        }
        yield f"The scenarios were {listing(f'“{label(name)}” ({text})' for name, text in changes.items())}."
    for name in run["cells"][0]["columns"]:
        if name != "scenario":
            values = list(dict.fromkeys(label(cell["columns"][name]) for cell in run["cells"]))
            subject = "The sample size n" if name == "n" else f"The value of {name}"
            yield f"{subject} was {'each of ' if len(values) > 1 else ''}{listing(values)}."


def _method(method: Record, meaning: str) -> str:
    options = {key: value for key, value in method.items() if key not in ("name", "label") and value is not None}
    parts = [] if method["label"].startswith(method["name"]) else [method["name"]]
    if meaning:
        parts.append(meaning)
    if isinstance(options.get("iterate"), bool):
        parts.append(f"{'iterated' if options.pop('iterate') else 'two-step'}, with rho held within ±0.99")
    parts += [f"{key} = {_written(value)}" for key, value in options.items() if f"{key}=" not in method["label"]]
    return f"{label(method['label'])} ({', '.join(parts)})" if parts else label(method["label"])


def _methods(run: Record, key: str) -> list[str]:
    meanings = run.get("phrases", {}).get(key, {})
    return [_method(method, meanings.get(method["label"], "")) for method in run["methods"][key]]


def _selection(run: Record) -> Iterator[str]:
    cells = run["cells"]
    if criteria := _methods(run, "criteria"):
        counts = [cell["models"] for cell in cells if cell["models"]]
        count = f"{span(counts)} " if counts else ""
        settings = listing([*_settings(run, "candidates")] or ["no options"])
        fits = run.get("phrases", {}).get("fits")
        fitted = f", fitted by {' or '.join(fits)}" if fits else ""
        yield f"The candidates were {count}{_kinds(run, 'candidates', '{} models')}, with {settings}{fitted}."
        yield f"A model was chosen from each data set by {listing(criteria)}."
    if selectors := run.get("phrases", {}).get("selectors"):
        written = {str(name): entry for name, entry in run["spec"]["selectors"].items()}
        described = [f"“{label(name)}” ({text}: {_written(written[name])})" for name, text in selectors.items()]
        yield f"The selectors were {listing(described)}."
        if not criteria and cells[0]["candidates"]:
            yield f"Those that name no candidates had {_written(run['spec']['candidates'])}."
    if run["spec"].get("baseline"):
        yield f"Relative risk is over that of “{label(run['spec']['baseline'])}” in the same replication."
    if "true_model" in cells[0]:
        if any(cell["true_model"] for cell in cells):
            yield "A success is a choice of the true model: the smallest candidate that holds the process."
        if not all(cell["true_model"] for cell in cells):
            yield "Where no candidate is known to be the true model, success is undefined."


def _analysis(run: Record) -> Iterator[str]:
    spec = run["spec"]
    yield from _selection(run)
    if estimators := _methods(run, "estimators"):
        yield f"Coefficients were estimated by {listing(estimators)}, with {label(100.0 * spec['level'])}% intervals."
        if any(estimator["name"] != "ml" for estimator in run["methods"]["estimators"]):
            yield "Intervals use the t distribution, except those of maximum likelihood."
    if horizons := spec.get("horizons"):
        yield f"The forecast horizon was {'each of ' if len(horizons) > 1 else ''}{_value(horizons).strip('()')}."
    if tests := _methods(run, "tests"):
        yield f"The tests were {listing(tests)}."


def _no_trouble(spec: Record) -> str:
    """Convergence and boundaries are counted only among the candidates that a criterion weighs."""
    entries = (spec.get("selectors") or {}).values()
    if all(isinstance(entry, dict) and entry.keys() <= {"candidates", "criterion"} for entry in entries):
        return "No fit failed, stopped unconverged or ended on a boundary."
    return "Every selector chose a model in every replication."


def _simulation(tables: Tables) -> Iterator[str]:
    spec, versions, count = tables.run["spec"], dict(tables.run["versions"]), len(tables.run["cells"])
    cells = f"Each of the {count:,} cells" if count > 1 else "The study"
    yield f"{cells} had {replications(tables)}, from seed {spec['seed']}{_STREAMS[spec['rng']]}."
    if spec.get("precision"):
        yield (
            f"A cell stopped once the 95% half-widths of its rates were at most {label(spec['precision'])}, "
            f"or at {spec['replications']:,} replications."
        )
    yield "All methods saw the same data sets, and none was redrawn."
    yield from list(troubles(tables, 0)) or [_no_trouble(spec)]
    yield from search(tables)
    yield "Monte Carlo errors follow Morris, White and Crowther (2019), and intervals for rates are Wilson's."
    own = versions.pop("mcsel")
    yield f"The software was mcsel {own}, with {listing(f'{name} {number}' for name, number in versions.items())}."


def methods(tables: Tables) -> str:
    return " ".join([*_process(tables.run), *_analysis(tables.run), *_simulation(tables)])
