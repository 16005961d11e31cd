"""The keys that a study may give each job, and the forms that their values may take."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, create_model

from lautomata._core.errors import InputError, check_name
from lautomata._core.records import Number
from lautomata._core.schemas import validated


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _joined(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _sets(value: Any) -> Any:
    """A list of numbers is one set of penalties, and any other list is several."""
    several = isinstance(value, list) and any(isinstance(item, list | str) for item in value)
    return [_joined(item) for item in (value if several else [value])]


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Count = Annotated[int, Field(strict=True, ge=0, le=2**62), BeforeValidator(_whole)]
Words = Annotated[list[str], BeforeValidator(_listed)]
Commas = Annotated[str, BeforeValidator(_joined)]
Counts = Annotated[list[Count], BeforeValidator(_listed)]
Sets = Annotated[list[str], BeforeValidator(_sets)]


def _typed(*groups: tuple[Any, str]) -> dict[str, Any]:
    return {name: kind for kind, names in groups for name in names.split()} | {"seed": Count}


_ROUTING = (
    (str, "network policy duration scenario rule demands unit"),
    (Words, "fail_link fail_node overload focus"),
    (Commas, "profile"),
    (Number, "load"),
    (Count, "warmup"),
    (StrictBool, "freeze_tables learning"),
)
OPTIONS: Mapping[str, Mapping[str, Any]] = {
    "circuit": _typed(
        *_ROUTING,
        (str, "holding holding_times control"),
        (Number, "circuit_rate"),
        (Count, "calls paths reserve"),
        (StrictBool, "crankback"),
    ),
    "packet": _typed(
        *_ROUTING,
        (str, "protocol sizes sources"),
        (Number, "packet_size burst peak call_packets"),
        (Count, "packets buffer hop_limit"),
    ),
    "map": _typed(
        (str, "problem edges machines solver rule credit add like evaluator"),
        (Words, "minimize limit fail slow"),
        (Number, "bandwidth a b at move_cost timeout"),
        (Count, "iterations remap_iterations evaluations"),
        (StrictBool, "learning"),
    ),
    "trade": _typed(
        (str, "problem solver rule evaluator"),
        (Words, "minimize maximize limit at_least weight"),
        (Number, "a b timeout"),
        (Count, "evaluations iterations improvements batch"),
        (StrictBool, "learning"),
    ),
    "learn": _typed(
        (str, "rule responses"),
        (Sets, "penalties"),
        (Commas, "start exponent theta phi"),
        (Counts, "phase"),
        (Number, "a b floor forget threshold"),
        (Count, "depth tries levels steps warmup runs"),
        (StrictBool, "repeat"),
    ),
}

_NO_OUTPUT = "a study writes results.csv and report.html, and shows nothing of a single run. Leave it out."
REFUSED = {
    "time": "a search in a study is bounded by work, so that it repeats exactly. Give iterations or evaluations.",
    "jobs": "the cores are no part of a study. Give --jobs on the command line.",
    "replications": "it is the same for every combination. Give it at the top of the file.",
    "precision": "a study has a fixed number of replications. Raise that, or the length of a run.",
    "log": "a study keeps its own store, and resumes from that. Leave it out.",
    "drill": 'a study runs one experiment at a time. Give fail_link = "busiest", or sweep it.',
    "optimum": 'add the policy "optimal" to compare with the best static routing.',
    **dict.fromkeys(("watch", "detail", "design", "json", "csv", "report"), _NO_OUTPUT),
}


def checked(job: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options in the form in which the command line hands them on."""
    for name in options:
        if name in REFUSED:
            raise InputError(f"{name}: {REFUSED[name]}")
        check_name("option", name, OPTIONS[job])
    model = validated(_model(job), dict(options))
    return {name: getattr(model, name) for name in options}


@cache
def _model(job: str) -> type[BaseModel]:
    fields: dict[str, Any] = {name: (kind, None) for name, kind in OPTIONS[job].items()}
    return create_model(job, __config__=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False), **fields)
