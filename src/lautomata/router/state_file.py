"""The file in which a router's state is saved: versioned JSON, checked in full before any of it is used."""

import json
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lautomata._core.compiling import Floats
from lautomata._core.errors import InputError
from lautomata._core.files import PathLike, read_json, write_text
from lautomata._core.random import KEYS
from lautomata._core.schemas import validated
from lautomata.router import steps as core

FORMAT, VERSION = "lautomata-router", 1

_SETTINGS = {"explore": core.EXPLORE, "window": core.WINDOW, "caution": core.CAUTION, "timeout": core.TIMEOUT}
_HEAD_COUNTS = {"key": core.KEY, "draws": core.DRAWS, "reports": core.REPORTS}
_COUNTS = {
    "seen": core.SEEN,
    "streak": core.STREAK,
    "chosen": core.CHOSEN,
    "reported": core.REPORTED,
    "failed": core.FAILED,
}
_FIGURES = {
    "probability": core.P,
    "cost": core.COST,
    "latency": core.LATENCY,
    "load": core.LOAD,
    "failure_rate": core.FAILURE,
    "load_variance": core.LOAD_VARIANCE,
    "load_covariance": core.LOAD_COVARIANCE,
    "parallel": core.PARALLEL,
    "weight": core.WEIGHT,
    "patience": core.PATIENCE,
}

Count = Annotated[int, Field(ge=0, le=KEYS)]
Size = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1 + 1e-9)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class SavedSettings(_Strict):
    explore: float
    window: float
    caution: float
    timeout: float


class SavedChoice(_Strict):
    choice: str | int
    enabled: bool
    column: Count
    seen: Count
    streak: Count
    chosen: Count
    reported: Count
    failed: Count
    probability: Share
    cost: Size
    latency: Size
    load: Size
    failure_rate: Share
    load_variance: Size
    load_covariance: float
    parallel: Share
    weight: Size
    patience: Size


class SavedRouter(_Strict):
    format: Literal["lautomata-router"]
    version: Literal[1]
    settings: SavedSettings
    key: Count
    draws: Count
    reports: Count
    best_cost: Size
    choices: list[SavedChoice]

    def by_column(self) -> list[SavedChoice]:
        """Return the choices as the router's array orders them, so that it goes on to draw the same ones."""
        return sorted(self.choices, key=lambda each: (not each.enabled, each.column))

    def fill(self, state: Floats) -> None:
        head = state[core.HEAD]
        for name, place in _HEAD_COUNTS.items():
            head[place] = getattr(self, name)
        head[core.BEST_COST] = self.best_cost
        head[core.ENABLED] = sum(each.enabled for each in self.choices)
        head[core.UNTRIED] = sum(each.enabled and not each.chosen for each in self.choices)
        for column, each in enumerate(self.by_column()):
            for name, row in (_COUNTS | _FIGURES).items():
                state[row, column] = getattr(each, name)


def write_state(path: PathLike, state: Floats, columns: dict[Any, int]) -> None:
    for choice in columns:
        if isinstance(choice, bool) or not isinstance(choice, str | int):
            raise InputError(f"{path}: the choice {choice!r:.40} cannot be saved. Name choices by text or integers.")
    head = state[core.HEAD]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {name: head[place] for name, place in _SETTINGS.items()},
        **{name: int(head[place]) for name, place in _HEAD_COUNTS.items()},
        "best_cost": head[core.BEST_COST],
        "choices": [
            {"choice": choice, "enabled": bool(column < head[core.ENABLED]), "column": column}
            | {name: int(state[row, column]) for name, row in _COUNTS.items()}
            | {name: state[row, column] for name, row in _FIGURES.items()}
            for choice, column in columns.items()
        ],
    }
    write_text(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def read_state(path: PathLike) -> SavedRouter:
    try:
        document = read_json(path)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError("not a router's saved state.")
        if (version := document.get("version")) != VERSION:
            raise InputError(f"has version {version!r:.20}, but this lautomata reads version {VERSION}.")
        saved = validated(SavedRouter, document)
        enabled = [each.probability for each in saved.choices if each.enabled]
        if enabled and not np.isclose(sum(enabled), 1.0):
            raise InputError(f"the enabled choices' probabilities sum to {sum(enabled):g}, not 1.")
        if any(each.seen > saved.reports for each in saved.choices):
            raise InputError("a choice was last seen after the last report.")
    except InputError as error:
        raise InputError(f"{error} Load another copy, or start a new Router.") from None
    return saved
