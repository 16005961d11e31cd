"""Intervals cover, however rare the event, and can be made as narrow as asked."""

import numpy as np
import pytest
from scipy import stats

from lautomata import InputError, Network, circuit, learn, packet, read_network, study
from lautomata._core.estimates import rare_estimates
from lautomata._core.reporting.wording import percent
from lautomata.network import Overload, trunk_groups
from lautomata.routing.results import UnsettledWarning

QUEUE = Network.build("AB", [("A", "B", 8e6, 0)], [("A", "B", 8e6)])


@pytest.mark.parametrize("clusters", [0.1, 1, 3, 10, 300])
@pytest.mark.parametrize("assumed", [0.5, 1, 2])
def test_clustered_events_are_covered_even_if_their_size_is_misjudged(clusters, assumed):
    rng, size, arrivals = np.random.default_rng(1), 20, 1e6
    begun = rng.poisson(clusters / 6, (6, 2_000))
    events = begun + rng.negative_binomial(np.maximum(begun, 1), 1 / size) * (begun > 0)
    found = rare_estimates(events / arrivals, assumed * (2 * size - 1) / (6 * arrivals))
    truth = clusters * size / (6 * arrivals)
    assert np.mean((found.low <= truth) & (truth <= found.high)) > 0.93


@pytest.mark.parametrize("wrong", [0, 1, 5, 199, 200])
def test_a_count_of_runs_gets_about_the_exact_binomial_interval(wrong):
    found = rare_estimates((np.arange(200) >= wrong)[:, None], 1 / 200)[0]
    exact = stats.binomtest(200 - wrong, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.005)


def test_no_loss_still_has_an_upper_end_everywhere():
    result, other = packet.compare(QUEUE, ["shortest", "ecmp"], load=0.96, seed=1, optimum=False)
    assert result.loss.mean == result.loss.low == 0
    assert 1.14e-5 < result.loss.high < 1e-3
    assert percent(result.loss).startswith("0% (0% to 0.01")
    assert (result.series["loss"].high > 0).all()
    assert result.pair_losses.high[0] > 1.14e-5
    assert result.measured.figures["lost"].high > 1
    assert result.minus(other, "loss").low < 0 < result.minus(other, "loss").high


def test_rare_erlang_loss_is_covered():
    truth = circuit.erlang_b(12, 30)
    runs = [
        circuit.simulate(trunk_groups([30], 12), "shortest", calls=50_000, warmup=500, seed=seed) for seed in range(40)
    ]
    assert sum(run.blocking.mean == 0 for run in runs) > 5
    assert sum(run.blocking.low <= truth <= run.blocking.high < 50 * truth for run in runs) >= 37


def test_a_study_gives_the_same_upper_end_as_the_command():
    keys = {"load": 0.1, "calls": 5_000, "seed": 1}
    found = study.run({"job": "circuit", "network": "mesh-4", "policy": "shortest", **keys}, jobs=1).estimates()[0]
    direct = circuit.simulate(read_network("mesh-4"), "shortest", **keys).blocking
    assert direct.mean == 0 < direct.high
    assert vars(found["blocking"]) == pytest.approx(vars(direct))


def test_runs_that_all_end_right_allow_for_one_that_would_not():
    result = learn("lri", penalties=[0, 0.5], a=0.05, steps=3_000, seed=1)[0]
    assert (result.accuracy.mean, result.accuracy.high) == (1, 1)
    assert result.accuracy.low == pytest.approx(0.025 ** (1 / 200), abs=0.001)
    assert result.penalty.high == pytest.approx(0.5 * (1 - result.accuracy.low), rel=0.05)
    assert result.share.low[0] < 0.99


@pytest.mark.parametrize("fixed", [{}, {"calls": 50_000}, {"replications": 4}, {"scenario": [Overload(1.1)]}])
def test_a_run_goes_on_until_it_is_as_precise_as_asked(fixed):
    result = circuit.simulate(trunk_groups([30], 17), "shortest", precision="3%", seed=1, **fixed)
    assert result.blocking.precision <= 0.03
    assert result.calls > 6 * 750_000
    assert result.plan.count == fixed.get("calls", result.plan.count)
    assert result.plan.replications == fixed.get("replications", result.plan.replications)


def test_precision_applies_to_the_delay_of_packets_and_the_penalty_of_a_rule(cli):
    answer = cli("packet", "mesh-4", "--policy", "shortest", "--precision", "0.5%", "--seed", 1, "--json").json
    delay = answer["results"][0]["delay"]
    assert delay["high"] - delay["mean"] <= 0.005 * delay["mean"]
    assert answer["settings"]["precision"] == 0.005
    result = learn("lrp", steps=1_000, precision=0.002, seed=1)
    assert result[0].penalty.precision <= 0.002
    assert result.settings["runs"] > 200


def test_a_precision_past_the_budget_is_given_up_and_said():
    with pytest.warns(UnsettledWarning, match="too rare to measure"):
        result = circuit.simulate(trunk_groups([30], 3), "shortest", precision="1%", seed=1)
    assert result.calls == 6 * 750_000


@pytest.mark.parametrize(
    "options", [{"precision": 5}, {"precision": "fine"}, {"precision": 0}, {"precision": 0.1, "replications": 1}]
)
def test_a_precision_that_makes_no_sense_is_refused(options):
    with pytest.raises(InputError, match="precision"):
        circuit.simulate(trunk_groups(), "shortest", **options)
