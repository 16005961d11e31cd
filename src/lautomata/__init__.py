"""Learning automata for adaptive routing, task mapping and architecture trades."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lautomata import automata as automata
    from lautomata import circuit as circuit
    from lautomata import network as network
    from lautomata.errors import InputError as InputError
    from lautomata.estimates import Estimate as Estimate
    from lautomata.formats import read_network as read_network
    from lautomata.network.model import Network as Network

__version__ = "0.1.0"

# Names load on first use, so that `import lautomata` does not wait for Numba.
_PACKAGES = [
    "automata",
    "circuit",
    "network",
]
_HOMES = {
    "Estimate": "estimates",
    "InputError": "errors",
    "Network": "network.model",
    "read_network": "formats",
}
__all__ = [*_PACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"lautomata.{name}")
    if name in _HOMES:
        return getattr(import_module(f"lautomata.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'lautomata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
