"""The file in which a router's state is saved: versioned JSON, checked in full before any of it is used."""

import json
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lautomata._core.compiling import Floats
from lautomata._core.errors import InputError
from lautomata._core.random import KEYS
from lautomata._core.schemas import validated
from lautomata._core.system.files import PathLike, read_json, write_text
from lautomata.router import steps

FORMAT, VERSION = "lautomata-router", 1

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
        head, by_column = state[steps.HEAD], self.by_column()
        for name in _HEAD_FIELDS:
            head[_place(name)] = getattr(self, name)
        head[steps.ENABLED] = sum(each.enabled for each in self.choices)
        head[steps.UNTRIED] = sum(each.enabled and not each.chosen for each in self.choices)
        for name in _CHOICE_FIELDS:
            state[_place(name), : len(self.choices)] = [getattr(each, name) for each in by_column]


# The fields that the router's array holds, with their types.
_HEAD_FIELDS = {"key": int, "draws": int, "reports": int, "best_cost": float}
_CHOICE_FIELDS: dict[str, Any] = {
    name: field.annotation
    for name, field in SavedChoice.model_fields.items()
    if name not in ("choice", "enabled", "column")
}


def _place(field: str) -> int:
    """Return where the router's array keeps a field of the file. `steps` names that by the same word in capitals."""
    return int(getattr(steps, field.upper()))


def write_state(path: PathLike, state: Floats, columns: dict[Any, int]) -> None:
    for choice in columns:
        if isinstance(choice, bool) or not isinstance(choice, str | int):
            raise InputError(f"{path}: the choice {choice!r:.40} cannot be saved. Name choices by text or integers.")
    head = state[steps.HEAD]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {name: head[_place(name)] for name in SavedSettings.model_fields},
        **{name: kind(head[_place(name)]) for name, kind in _HEAD_FIELDS.items()},
        "choices": [
            {"choice": choice, "enabled": bool(column < head[steps.ENABLED]), "column": column}
            | {name: kind(state[_place(name), column]) for name, kind in _CHOICE_FIELDS.items()}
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
