"""The tuned constants of the policy `automata`.

Times are in service times. A distance's excess is what queues and penalties add to that of the empty network.
"""

from typing import NamedTuple

from lautomata.packet.options import Model

# Measuring a link.
SHORT_WINDOW, LONG_WINDOW = 600.0, 15_000.0  # for its recent utilisation, and its mean wait
WINDOW_CROSSINGS = 2  # the least window: others answer a cost only once it has reached them, so less would swing
FIRST_HISTORY, HISTORY_AFTER_FAILURE = 100.0, 1_000.0  # the time that its means are then taken to span

# A link's cost.
KNEE = 0.86  # past this utilisation it grows in a straight line. A steeper one sends traffic on ruinous detours
# On a fast, long link even a full buffer is a short wait beside a detour, so delay alone would let it overflow.
PENALTY_FROM = 0.8  # the utilisation from which it adds a penalty
PENALTY_SHARE, SHORT_CROSSING = 0.1, 100.0  # when full, that share of the time to cross the network beyond this
FULL_BUFFER_PENALTIES = 20.0  # what a full buffer costs at its own node
PENALTY_HEAD_START = 0.3  # so that traffic does not all rush back the moment that a penalty is lifted

# The automata.
FIRST_SPREAD = 0.005  # the probability of leaving the shortest path at the start
FLOOR = 1e-4  # the least that pursuit leaves a next hop
PERIODS_PER_STEP = 5.0
MOST_STEPS_AT_ONCE = 4.0  # by which an automaton that has seen no packet catches up
SLACK_HOPS_DIVISOR = 5  # past this part of the hop limit there is no slack, or a packet could dodge a queue for ever


class ProtocolTuning(NamedTuple):
    """The constants that depend on the protocol. The defaults suit datagrams, which can dodge a long queue."""

    window: float = 15_000.0  # over which a link measures its utilisation
    wait_weight: float = 1.5  # of a link's mean wait in its cost
    penalty_weight: float = 1.0
    queue_share: float = 1.0  # of a link's cost at its own node, that comes from its present queue and not its means
    head_start: float = 0.15  # of the next hop that the automaton drew
    steady_excess: float = 50.0
    swing_share: float = 0.5  # an excess past `steady_excess` swings, so this share of it adds to the head start
    slack: float = 1.5  # how much farther than this node, in link delays, a neighbour may be and still get packets
    hysteresis: float = 0.0  # in learning, a next hop that is always drawn seems nearer by so many times the excess
    step_factor: float = 1.0


def tuning_for(model: Model) -> ProtocolTuning:
    """A virtual call outlasts a queue and brings a lump of load, so it heeds means and moves only to gain much."""
    if model.protocol == "datagram":
        return ProtocolTuning()
    return ProtocolTuning(
        window=1_200.0,
        wait_weight=0.2,
        penalty_weight=3.0,
        queue_share=min(3.5 / model.call_packets, 1.0),
        head_start=4.0,
        steady_excess=0.0,
        swing_share=1.0,
        slack=0.0,
        hysteresis=min(model.call_packets / 16, 1.5),
        step_factor=3.0,
    )
