"""A link's marginal delay: what one more packet would cost, in delay to that packet and to all others."""

import numpy as np

from lautomata._core.compiling import inlined
from lautomata.packet.engine.events import Record, Records
from lautomata.packet.engine.policy import Setting
from lautomata.packet.policies import tuning

_FIELDS = [
    ("idle_cost", "f8"),  # at its own node, of a packet that finds the link idle
    ("per_wait", "f8"),  # the cost of each second that a packet waits
    ("per_wait_squared", "f8"),
    ("penalty", "f8"),  # what is added to its cost when the link is full
    ("residual", "f8"),  # the mean wait for a packet in service to leave
    ("window", "f8"),  # the seconds over which `load` is averaged
    ("history", "f8"),  # the seconds that the means span so far
    ("offered", "f8"),  # seconds of service, up to the last measurement
    ("load", "f8"),  # the utilisation offered
    ("recent_load", "f8"),
    ("mean_wait", "f8"),
]


def new_monitors(setting: Setting, protocol: tuning.ProtocolTuning) -> Records:
    """Return a record for each arc, of what its node measures and the costs that follow."""
    service, crossing = setting.scales.service, setting.scales.crossing
    links = np.zeros(len(service), dtype=np.dtype((np.record, _FIELDS)))
    links["penalty"] = tuning.PENALTY_SHARE * np.maximum(crossing - tuning.SHORT_CROSSING * service, 0.0)
    links["per_wait_squared"] = tuning.FULL_BUFFER_PENALTIES * links["penalty"] / (setting.model.buffer * service) ** 2
    links["residual"] = service / 2 if setting.model.sizes == "fixed" else service
    links["window"] = np.maximum(protocol.window * service, tuning.WINDOW_CROSSINGS * crossing)
    links["history"] = tuning.FIRST_HISTORY * service
    return links


@inlined
def measure(link: Record, port: Record, period: float, wait: float) -> None:
    """Take in the last period's load, and the `wait` at its end. The tiny terms keep means from going subnormal."""
    offered = port.work + port.refused
    load, link.offered = (offered - link.offered) / period + 1e-9, offered
    link.history += period
    short, long = tuning.SHORT_WINDOW * port.service, tuning.LONG_WINDOW * port.service
    link.load += min(1.0, period / min(link.window, link.history / 2.0)) * (load - link.load)
    link.recent_load += min(1.0, period / min(short, link.history)) * (load - link.recent_load)
    link.mean_wait += min(1.0, period / min(long, link.history)) * (wait + 1e-30 - link.mean_wait)


@inlined
def marginal_delay(link: Record, port: Record, protocol: tuning.ProtocolTuning, length: float) -> float:
    """Return the cost that other nodes hear of, and set that at its own node. `length` is its delay when empty.

    At utilisation u, one more packet costs an M/M/1 queue 1 / (1 - u) ** 2 service times. The power here is 1.5,
    because queues that packets can dodge build up less. A link whose queue stays long costs at least that. Otherwise
    every full link would look cheaper to others than their own, and detours would feed on each other.
    """
    idle, share = 1.0 - min(link.load, tuning.KNEE), protocol.queue_share
    stretch = 1.0 / np.sqrt(idle * np.sqrt(idle))
    queueing = link.residual * (stretch**2 * (1.0 + 1.5 * max(link.load - tuning.KNEE, 0.0) / idle) - 1.0)
    fullness = max(link.recent_load - tuning.PENALTY_FROM, 0.0) / (1.0 - tuning.PENALTY_FROM)
    penalty = protocol.penalty_weight * link.penalty * fullness * min(fullness, 1.0)
    excess = max(queueing, protocol.wait_weight * stretch * link.mean_wait) + penalty
    link.idle_cost = length + share * port.service * (stretch - 1.0) + (1.0 - share) * excess
    link.per_wait = share * stretch
    return float(length + excess)
