"""Learning automata for adaptive routing, task mapping and architecture trades."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata import automata as automata
    from lautomata import circuit as circuit
    from lautomata import network as network
    from lautomata import packet as packet
    from lautomata.errors import InputError as InputError
    from lautomata.estimates import Estimate as Estimate
    from lautomata.formats import read_network as read_network
    from lautomata.formats.scenario import read_scenario as read_scenario
    from lautomata.network.model import Network as Network

__version__ = "0.1.0"

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "errors": ["InputError"],
        "estimates": ["Estimate"],
        "formats": ["read_network"],
        "formats.scenario": ["read_scenario"],
        "network.model": ["Network"],
    },
    subpackages=["automata", "circuit", "network", "packet"],
)
