"""Checks parsed data against a pydantic model, and words what does not fit."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from lautomata._core.errors import InputError, suggest

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")


def validated(model: type[Model], data: object) -> Model:
    """Return `data` as a pydantic `model`, or name the first place where it does not fit.

    Where the model forbids unknown keys, one in another letter case is accepted, and a misspelt one is named.
    """
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = error.errors(include_url=False)
    # A misspelt key also makes the right one go missing, and is the more useful of the two to hear of.
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    if not unknown:
        raise InputError(_described(errors[0]))
    with suppress(RecursionError):
        data = deepcopy(data)
    for *place, key in unknown:
        known = _keys_at(model, place)
        if not _respell(data, place, str(key), known):
            raise InputError(f'{_dotted(place)}: unknown key "{key}". {suggest(key, known)}')
    return validated(model, data)


def _described(error: "ErrorDetails") -> str:
    if error["type"] == "missing" and isinstance(key := error["loc"][-1], str):
        return f'{_dotted(error["loc"][:-1])}: the key "{key}" is missing.'
    cause = "Input should hold keys and values" if error["type"] == "model_type" else error["msg"]
    found = "" if isinstance(error["input"], dict | list) else f" (found {error['input']!r:.60})"
    return f"{_dotted(error['loc'])}: {cause.removeprefix('Value error, ').rstrip('.')}{found}."


def _dotted(place: Sequence[int | str]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return path.removeprefix(".") or "the top level"


def _keys_at(model: "type[BaseModel]", place: Sequence[int | str]) -> list[str]:
    fields = [(field.alias or name, field) for name, field in model.model_fields.items()]
    for part in place:  # a part that is no field is a position, a user's key or a member of a union
        inner = [found for name, field in fields if name == part for found in _models_in(field.annotation)]
        fields = [(field.alias or name, field) for one in inner for name, field in one.model_fields.items()] or fields
    return [name for name, _ in fields]


def _models_in(annotation: Any) -> Iterator["type[BaseModel]"]:
    if hasattr(annotation, "model_fields"):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _respell(data: Any, place: Sequence[int | str], key: str, known: Collection[str]) -> bool:
    for part in place:
        with suppress(LookupError, TypeError):
            data = data[part]
    right = key.strip().lower()
    if right not in known or not isinstance(data, dict) or key not in data or right in data:
        return False
    data[right] = data.pop(key)
    return True
