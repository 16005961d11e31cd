"""How word of failures and repairs spreads."""

import numpy as np
import pytest

from lautomata import read_network
from lautomata.network import LinkFailure
from lautomata.packet import simulate, start


def test_feedback_is_lost_with_a_link_that_fails_under_it(far):
    run = start(far, "shortest", seed=1)
    run.start(LinkFailure("A", "T"))
    run.advance(0.5)
    run.start(LinkFailure("S", "A"))
    run.advance(0.501)
    assert run._view.map.changes[0, 1] == 0
    run.advance(0.002)  # the long way round, from T through B
    assert run._view.map.changes[0, 1] == 1


def test_a_failure_moves_only_the_paths_that_it_cuts_and_a_repair_brings_them_back():
    run, cut = start(read_network("germany50"), "shortest", seed=1), LinkFailure()
    known = run._view.map
    distance, nearest = known.distance.copy(), known.nearest.copy()
    run.start(cut)
    run.advance(0.05)
    still_short = np.isclose(known.length[nearest] + np.take_along_axis(known.onward, nearest, 1), distance)
    assert np.array_equal(known.nearest[still_short], nearest[still_short])
    run.stop(cut)
    run.advance(0.05)
    assert np.array_equal(known.nearest, nearest)


def test_frozen_tables_keep_sending_into_the_failure(far):
    result = simulate(far, "shortest", scenario=[LinkFailure("A", "T", at=0)], freeze_tables=True, packets=20_000)
    assert result.loss_by_cause["failure"].mean == pytest.approx(1, abs=1e-3)
