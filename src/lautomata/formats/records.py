"""The base of the objects in JSON files that people edit."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from lautomata.files import some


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
