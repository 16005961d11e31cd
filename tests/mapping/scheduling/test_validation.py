import math

import pytest

from lautomata._core.errors import InputError
from lautomata.mapping import Problem, Task, validate


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("b", "y", 4, 7), ("c", "x", 2, 3)], "before its input"),
        ([("b", "x", 2, 5), ("c", "x", 4, 5)], "at once"),
        ([("b", "x", 2, 4), ("c", "x", 5, 6)], "lasts 2"),
        ([("b", "x", 2, 5), ("c", "y", 0, 1)], "may not run"),
        ([("b", "x", 2, 5)], '"c" is missing'),
        ([("a", "x", 0, 2)], "twice"),
        ([("b", "x", math.nan, 5)], "start of task"),
    ],
)
def test_the_validator_names_the_broken_rule(rows, message):
    problem = Problem.build([("a", 2), ("b", 3), Task("c", 1, pin="x")], [("a", "b", 4)], "x, y")
    assert validate(problem, [("a", "x", 0, 2), ("b", "y", 6, 9), ("c", "x", 2, 3)]) == 9
    with pytest.raises(InputError, match=message):
        validate(problem, [("a", "x", 0, 2), *rows])
