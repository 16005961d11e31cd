"""Notes, scenarios, filling in and bad input."""

import pytest

from lautomata import InputError, Network, read_network
from lautomata.network import Profile
from lautomata.packet import simulate


@pytest.mark.parametrize("option", ["burst", "peak", "call_packets"])
def test_an_option_of_another_kind_of_traffic_is_refused(far, option):
    with pytest.raises(InputError, match=f'"{option}" has no effect'):
        simulate(far, "shortest", **{option: 4})


def test_an_impossible_load_is_called_so_and_delay_comes_with_its_loss(far):
    finding = simulate(far, "shortest", load=4, packets=20_000, seed=1).summary().finding
    assert "lost" in finding
    assert "No routing can carry this load" in finding


def test_a_short_warm_up_is_pointed_out(far):
    assert any("too short" in note for note in simulate(far, "shortest", packets=100, warmup=10).summary().notes)


def test_unconnected_demand_is_lost_and_a_profile_is_followed():
    network = Network.build("ABC", [("A", "B", 8e6, 0)], [("A", "B", 3e6), ("A", "C", 1e6)])
    result = simulate(network, "shortest", scenario=[Profile([0.5, 1])], seed=1)
    assert result.loss_by_cause["no_route"].mean == pytest.approx(0.25, abs=0.005)
    assert result.series["throughput"].mean[[5, -5]] == pytest.approx([1.5e6, 3e6], rel=0.08)


def test_filled_in_figures_make_shortest_busy_but_stable():
    result = simulate(read_network("Abilene"), "shortest", seed=1, optimum=False)
    assert result.link_utilisation.mean.max() == pytest.approx(0.8, abs=0.02)
    assert result.loss.mean == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "virtual"}, 'Did you mean "virtual-call"'),
        ({"buffer": 0}, "buffer is 0"),
        ({"packet_size": float("nan")}, "packet_size is nan"),
        ({"hop_limit": 10**6}, "hop_limit"),
        ({"bufer": 5}, 'unknown option "bufer"'),
        ({"packet_size": 0.001}, "on the links at once"),
    ],
)
def test_bad_options_are_refused(far, options, message):
    with pytest.raises(InputError, match=message):
        simulate(far, "shortest", **options)
