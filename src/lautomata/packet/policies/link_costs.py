"""What a link says that one more packet would cost, in delay to that packet and to all others."""

import numpy as np

from lautomata._core.compiling import inlined
from lautomata.packet.engine.events import Record, Records
from lautomata.packet.engine.policy import Setting
from lautomata.packet.policies.tuning import ProtocolTuning

METER = np.dtype(
    (
        np.record,
        [
            ("cost", "f8"),  # of a packet that finds the link idle
            ("stretch", "f8"),  # the cost of each second that a packet waits
            ("crowding", "f8"),  # the cost of the wait's square
            ("toll", "f8"),  # what is added to the quote when the link is full
            ("lumpiness", "f8"),  # the mean wait for a packet in service to leave
            ("window", "f8"),  # the seconds over which `used` is averaged
            ("watched", "f8"),
            ("offered", "f8"),
            ("used", "f8"),
            ("recent", "f8"),  # the utilisation over a shorter time
            ("backlog", "f8"),  # the mean wait over a long time
        ],
    )
)
_KNEE = 0.86
"""Past this utilisation the quote grows in a straight line. A steeper one sends traffic on ruinous detours."""
_STRAINED = 0.8
_RECENT, LASTING = 600.0, 15_000.0
"""In service times."""


def new_meters(setting: Setting, temper: ProtocolTuning) -> Records:
    """Return a meter for each arc."""
    service, meters = setting.scales.service, np.zeros(len(setting.scales.service), dtype=METER)
    # On a fast, long link even a full buffer is a short wait beside a detour, so delay alone would let it overflow.
    meters["toll"] = 0.1 * np.maximum(setting.scales.crossing - 100 * service, 0.0)
    meters["crowding"] = 20 * meters["toll"] / (setting.model.buffer * service) ** 2
    meters["lumpiness"] = service / 2 if setting.model.sizes == "fixed" else service
    # Others answer a quote only after it has reached them, so a shorter window would make the load swing.
    meters["window"] = np.maximum(temper.window * service, 2 * setting.scales.crossing)
    meters["watched"] = 100 * service
    return meters


@inlined
def forget(meter: Record, port: Record) -> None:
    """Let the past count for little, as when the loads are about to shift."""
    meter.watched = min(meter.watched, 1_000.0 * port.service)


@inlined
def measure(meter: Record, port: Record, period: float, wait: float) -> None:
    """Take in the last period's load, and the `wait` at its end."""
    offered = port.work + port.refused
    sample, meter.offered = (offered - meter.offered) / period + 1e-9, offered
    meter.watched += period
    meter.used += min(1.0, period / min(meter.window, meter.watched / 2.0)) * (sample - meter.used)
    meter.recent += min(1.0, period / min(_RECENT * port.service, meter.watched)) * (sample - meter.recent)
    meter.backlog += min(1.0, period / min(LASTING * port.service, meter.watched)) * (wait + 1e-30 - meter.backlog)


@inlined
def quote(meter: Record, port: Record, temper: ProtocolTuning, length: float) -> float:
    """Return the link's marginal delay, and set what its own node takes it to cost. `length` is its delay when empty.

    At utilisation u, one more packet costs an M/M/1 queue 1 / (1 - u) ** 2 service times. The power here is 1.5,
    because queues that packets can dodge build up less. A link whose queue stays long quotes at least that. Otherwise
    every full link would look cheaper to others than their own, and detours would feed on each other.
    """
    idle = 1.0 - min(meter.used, _KNEE)
    stretch = 1.0 / np.sqrt(idle * np.sqrt(idle))
    queueing = meter.lumpiness * (stretch**2 * (1.0 + 1.5 * max(meter.used - _KNEE, 0.0) / idle) - 1.0)
    strain = max(meter.recent - _STRAINED, 0.0) / (1.0 - _STRAINED)
    toll = temper.toll * meter.toll * strain * min(strain, 1.0)
    excess = max(queueing, temper.backlog * stretch * meter.backlog) + toll
    meter.cost = length + temper.presence * port.service * (stretch - 1.0) + (1.0 - temper.presence) * excess
    meter.stretch = temper.presence * stretch
    return float(length + excess)
