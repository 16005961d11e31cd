from hypothesis import given, strategies as st

from lautomata.trade.solvers.archive import undominated


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 3), min_size=1, max_size=120))
def test_the_archive_keeps_exactly_the_undominated(rows):
    best = {a for a in rows if not any(b != a and all(map(int.__le__, b, a)) for b in rows)}
    assert sorted(rows[at] for at in undominated(rows)) == sorted(best)
