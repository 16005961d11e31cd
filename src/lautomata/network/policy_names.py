"""Turns what the user typed, such as `dar:reserve=2` or `mine.py`, into a policy."""

import inspect
import runpy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from lautomata.errors import InputError, check_name, located, suggest
from lautomata.schemas import validated


class _Named(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def name(self) -> str: ...


P = TypeVar("P", bound=_Named)


def resolve_policies(
    given: str | Sequence[str | P],
    kind: type[P],
    built_in: Mapping[str, Callable[..., P]],
    options: Mapping[str, Any],
    others: Iterable[str] = (),
) -> list[P]:
    """Return the policies named. Each of `options` goes to every built-in one that takes it and has none of its own.

    `others` are the names of the job's own options, to suggest in place of a misspelt one.
    """
    options = {name: value for name, value in options.items() if value is not None}
    unused, policies = set(options), []
    for entry in [given] if isinstance(given, str) else given:
        if not isinstance(entry, str):
            if not isinstance(entry, kind):
                raise InputError(f"{entry!r} is not a policy's name, nor a {kind.__module__}.{kind.__name__}.")
            policies.append(entry)
        elif ".py" in entry:
            policies += _from_file(entry, kind)
        else:
            name, _, own = entry.partition(":")
            make = built_in[check_name("policy", name, built_in)]
            shared = {key: value for key, value in options.items() if key in inspect.signature(make).parameters}
            unused -= set(shared)
            with located(f"policy {entry}"):
                policies.append(replace(make(**shared | _parse(own, make)), name=entry))
    for option in sorted(unused):
        takers = {key: name for name, make in built_in.items() for key in inspect.signature(make).parameters}
        if option not in takers:
            raise InputError(f'unknown option "{option}". {suggest(option, [*others, *takers])}')
        raise InputError(f'none of these policies takes the option "{option}", as {takers[option]} does.')
    if not policies:
        raise InputError("name at least one policy.")
    names = [policy.name for policy in policies]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'policy "{name}" is named twice. Name it once, or give one of them other options.')
    return policies


def policy_settings(policies: Sequence[P], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the policies and the options given to them, as a result's settings list them."""
    given = {name: value for name, value in options.items() if value is not None}
    plain = {name: value if isinstance(value, int | float) else str(value) for name, value in given.items()}
    return {"policy": [policy.name for policy in policies], **plain}


def _parse(text: str, make: Callable[..., Any]) -> dict[str, Any]:
    """Read `key=value,key=value` as arguments of `make`, by their annotated types."""
    if not text:
        return {}
    from pydantic import create_model

    parameters = inspect.signature(make).parameters
    words = {
        key.strip().replace("-", "_"): value.strip() for key, _, value in (w.partition("=") for w in text.split(","))
    }
    fields: dict[str, Any] = {key: (parameters[check_name("option", key, parameters)].annotation, ...) for key in words}
    return dict(validated(create_model("Options", __config__={"arbitrary_types_allowed": True}, **fields), words))


def _from_file(entry: str, kind: type[P]) -> list[P]:
    """Run a user's file, and return the policy named after the colon, or else all that it defines."""
    stem, _, wanted = entry.rpartition(".py")
    path = Path(f"{stem}.py")
    with located(path):
        if not path.is_file():
            raise InputError("there is no such file.")
        try:
            defined = runpy.run_path(str(path), run_name=path.stem)
        except Exception as error:
            raise InputError(f"{type(error).__name__}: {error}") from None
        policies = {name: value for name, value in defined.items() if isinstance(value, kind)}
        if not policies:
            raise InputError(f"it defines no {kind.__name__}. Assign one to a name at its top level.")
        return [policies[check_name("policy", wanted.lstrip(":"), policies)]] if wanted else list(policies.values())
