"""How the policy `automata` suits each protocol.

A datagram can dodge a queue that happens to be long. A virtual call outlasts the queue, and brings a lump of load that
makes a new one wherever it goes. So calls heed the quotes and not the queues, and move only for a large gain.
"""

from typing import NamedTuple

from lautomata.packet.model import Model


class ProtocolTuning(NamedTuple):
    """Times are in service times. A distance's excess is what queues and tolls add to that of the empty network."""

    window: float
    """The time over which a link measures its utilisation."""
    backlog: float
    """The weight of a link's mean queue in its quote."""
    toll: float
    """The weight of a full link's toll in its quote."""
    presence: float
    """The share of a link's cost that is taken from its present queue. The rest is taken from its quote."""
    head_start: float
    """Of the way that the automaton drew."""
    ordinary: float
    doubt: float
    """An excess past `ordinary` swings, so this share of it is added to the head start."""
    slack: float
    """How much farther than this node, in its link's delays, a neighbour may be and still get packets."""
    habit: float
    """A way that is always drawn counts as shorter by so many times the excess, when the automaton learns."""
    pace: float
    """A factor on the automaton's step."""


def temper_for(model: Model) -> ProtocolTuning:
    if model.protocol == "datagram":
        return ProtocolTuning(
            window=15_000.0,
            backlog=1.5,
            toll=1.0,
            presence=1.0,
            head_start=0.15,
            ordinary=50.0,
            doubt=0.5,
            slack=1.5,
            habit=0.0,
            pace=1.0,
        )
    return ProtocolTuning(
        window=1_200.0,
        backlog=0.2,
        toll=3.0,
        presence=min(3.5 / model.call_packets, 1.0),
        head_start=4.0,
        ordinary=0.0,
        doubt=1.0,
        slack=0.0,
        habit=min(model.call_packets / 16, 1.5),
        pace=3.0,
    )
