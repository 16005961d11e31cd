"""Simulated figures against known answers."""

import math

import numpy as np
import pytest

from lautomata import Network
from lautomata.packet import simulate, static_optimum

# Packets of one bit, so that capacities and demands are packets a second.
EXACT = {"packet_size": 1 / 8, "buffer": 10_000, "packets": 1_500_000, "replications": 2, "seed": 1, "optimum": False}
TWO_QUEUES = Network.build("AB", [("A", "B", 4, 0), ("A", "B", 1, 0)], [("A", "B", 3.5)])


def line(end, rate, speeds=(1, 1), delay=0):
    return Network.build("ABC", [("A", "B", speeds[0], delay), ("B", "C", speeds[1], delay)], [("A", end, rate)])


@pytest.mark.parametrize(
    ("end", "rate", "sizes", "delay"),
    [
        ("B", 0.8, "exponential", 5),
        ("B", 0.8, "fixed", 3),
        ("C", 0.8, "per-hop", 10),
        ("C", 0.8, "exponential", 8.54),
        ("C", 0.3, "per-hop", 2.857),
        ("C", 0.3, "exponential", 3.03),
    ],
)
def test_one_queue_and_two_in_tandem(end, rate, sizes, delay):
    result = simulate(line(end, rate), "shortest", sizes=sizes, **EXACT)
    assert result.delay.mean == pytest.approx(delay, rel=0.02)
    assert result.link_utilisation.mean[0] == pytest.approx(rate, rel=0.01)
    assert result.measured.figures["throughput"].mean == pytest.approx(rate, rel=0.01)


def test_the_percentiles_of_an_mm1_queue():
    figures = simulate(line("B", 0.5), "shortest", **EXACT).measured.figures
    assert figures["delay_median"].mean == pytest.approx(2 * math.log(2), rel=0.01)
    assert figures["delay_p99"].mean == pytest.approx(2 * math.log(100), rel=0.02)


@pytest.mark.parametrize(("buffer", "loss", "delay"), [(5, 0.088819, 2.563065), (1, 0.8 / 1.8, 1.0)])
def test_a_finite_buffer_counts_the_packet_in_service(buffer, loss, delay):
    result = simulate(line("B", 0.8), "shortest", **EXACT | {"buffer": buffer})
    assert (result.loss_by_cause["buffer"].mean, result.delay.mean) == pytest.approx((loss, delay), rel=0.02)


@pytest.mark.parametrize("protocol", ["datagram", "virtual-call"])
@pytest.mark.parametrize("propagation", [0, 7])
def test_kleinrocks_line(protocol, propagation):
    network = line("B", 1, (5, 4), propagation).with_demands([("A", "B", 1), ("A", "C", 2), ("B", "C", 1)])
    expected = 1.125 + 1.5 * propagation
    assert static_optimum(network, packet_size=1 / 8).delay == pytest.approx(expected)
    result = simulate(network, "shortest", sizes="per-hop", protocol=protocol, **EXACT)
    assert result.delay.mean == pytest.approx(expected, abs=0.0225)
    assert result.measured.figures["path_length"].mean == pytest.approx(1.5, abs=0.005)


def test_an_undirected_link_is_full_duplex():
    network = line("B", 0.5).with_demands([("A", "B", 0.5), ("B", "A", 0.5)])
    assert simulate(network, "shortest", **EXACT).delay.mean == pytest.approx(2, rel=0.02)


def test_bursty_sources_match_the_gi_m_1_queue():
    """An on-off source's gaps are an exponential time on, and now and then an exponential pause."""
    rate, burst, peak, root = 0.5, 10, 3, 0.5
    for _ in range(5_000):
        idle = 1 - root
        pause = 1 / (1 + idle * burst * (1 - 1 / peak) / rate)
        root = (1 - 1 / burst + pause / burst) / (1 + idle / (rate * peak))
    result = simulate(line("B", rate), "shortest", sources="bursty", burst=burst, peak=peak, **EXACT)
    assert result.delay.mean == pytest.approx(1 / (1 - root), rel=0.03)


def test_the_optimum_of_two_queues():
    optimum = static_optimum(TWO_QUEUES, packet_size=1 / 8)
    assert optimum.flows.sum(axis=0)[:2] == pytest.approx([3, 0.5], abs=1e-3)
    assert optimum.at_least <= optimum.delay == pytest.approx(1.142857, abs=1e-5)
    assert simulate(TWO_QUEUES, "optimal", **EXACT).delay.mean == pytest.approx(1.142857, rel=0.02)


def test_plain_delay_leads_to_equal_delays_not_to_the_optimum():
    result = simulate(TWO_QUEUES, "thesis:a=5e-5,floor=0,scale=10", warmup=3_000_000, **EXACT | {"buffer": 200})
    assert np.mean(result.measured.learning["A - B"]) == pytest.approx(0.929, abs=0.005)
    assert result.delay.mean == pytest.approx(4 / 3, rel=0.02)
