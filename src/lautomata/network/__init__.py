"""Networks, their demands and paths, and what befalls them."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata.network.generators import full_mesh as full_mesh
    from lautomata.network.generators import sparse_network as sparse_network
    from lautomata.network.generators import telephone_network as telephone_network
    from lautomata.network.generators import trunk_groups as trunk_groups
    from lautomata.network.model import Link as Link
    from lautomata.network.model import Network as Network
    from lautomata.network.model import Node as Node
    from lautomata.network.scenario import DemandSeries as DemandSeries
    from lautomata.network.scenario import LinkFailure as LinkFailure
    from lautomata.network.scenario import NodeFailure as NodeFailure
    from lautomata.network.scenario import Overload as Overload
    from lautomata.network.scenario import Profile as Profile

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "generators": ["full_mesh", "sparse_network", "telephone_network", "trunk_groups"],
        "model": ["Link", "Network", "Node"],
        "scenario": ["DemandSeries", "LinkFailure", "NodeFailure", "Overload", "Profile"],
    },
)
