"""The bases of the objects in the JSON and TOML files that people edit."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lautomata._core.reporting.wording import some

Number = Annotated[float, Field(strict=True)]
"""Neither a text nor true or false passes for one."""


class ClosedRecord(BaseModel):
    """Takes numbers as names, and no keys but its own."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid", defer_build=True)


class Record(BaseModel):
    """Takes keys in any letter case, numbers as names, and other programs' keys."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        return lower_keys(data)


def lower_keys(data: Any) -> Any:
    """Return an object with its keys in lower case, so that `Capacity` does not pass for another program's key."""
    if not isinstance(data, dict):
        return data
    return {key if key.strip().lower() in data else key.strip().lower(): value for key, value in data.items()}


def unused_keys(records: Iterable[Record]) -> list[str]:
    """Return a note on the keys that were not read, since one may be misspelt."""
    keys = dict.fromkeys(key for record in records for key in record.model_extra or ())
    return [f"Ignored these keys: {some(keys, 20)}."] * bool(keys)
