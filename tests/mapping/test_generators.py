import numpy as np
import pytest

from lautomata.mapping import generators


def test_generators_have_their_shapes_and_costs():
    shapes = [generators.fft(8), generators.gaussian_elimination(5), generators.fork_join(3, 2)]
    assert [(len(shape.tasks), len(shape.edges)) for shape in shapes] == [(32, 48), (14, 19), (9, 12)]
    problem = generators.layered(200, ccr=3, heterogeneity=0)
    assert np.ptp(problem.times, axis=1).max() == 0
    assert np.mean([edge.size for edge in problem.edges]) == pytest.approx(3 * problem.times.mean())
