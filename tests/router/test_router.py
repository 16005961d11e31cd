import asyncio
import importlib
import json
import sys
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from lautomata import InputError, NoChoiceError, Router

ROOT = Path(__file__).parents[2]


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def drive(router, latencies, count):
    """Make requests one after another, where a latency of None fails. Return the choices made."""
    chosen = []
    for _ in range(count):
        ticket = router.choose()
        router.report(ticket, latencies[ticket.choice], failed=latencies[ticket.choice] is None)
        chosen.append(ticket.choice)
    return chosen


@pytest.fixture
def script(monkeypatch):
    for folder in ("benchmarks", "examples"):
        monkeypatch.syspath_prepend(ROOT / folder)
    return importlib.import_module


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_prefers_the_fastest_in_any_unit_but_never_locks_on(unit):
    counts = Counter(drive(Router(list("abc"), seed=1), {"a": 3 * unit, "b": unit, "c": 2 * unit}, 5_000))
    assert counts["b"] > 4_850
    assert min(counts.values()) > 15


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("trouble", [None, 20.0])
def test_leaves_a_troubled_choice_and_finds_it_again(trouble, seed):
    router, well = Router(["a", "b"], seed=seed), {"a": 1.0, "b": 2.0}
    drive(router, well, 2_000)
    assert drive(router, {"a": trouble, "b": 2.0}, 100).count("a") < 12
    drive(router, {"a": trouble, "b": 2.0}, 2_000)
    assert drive(router, well, 1_500)[-500:].count("a") > 450


def test_a_choice_that_works_beats_one_that_fails_even_at_no_cost():
    assert drive(Router(["a", "b"], seed=1), {"a": None, "b": 0}, 500).count("a") < 15
    assert set(drive(Router(["a", "b"], seed=1), {"a": None, "b": None}, 500)[10:]) == {"a", "b"}


def test_the_context_manager_times_the_work_and_counts_exceptions():
    router = Router(["a"], clock=(clock := Clock()))
    with router.choose() as choice:
        clock.now += 0.25
    with pytest.raises(KeyError), router.choose():
        raise KeyError
    status = router.status()[choice]
    assert (status.latency, status.chosen, status.failed, status.in_flight) == (0.25, 2, 1, 0)


def test_a_report_or_cancellation_inside_the_block_stands():
    router = Router(["a"])
    with (ticket := router.choose()):
        router.report(ticket, failed=True)
    with (ticket := router.choose()):
        router.cancel(ticket)
    status = router.status()["a"]
    assert (status.failure_rate, status.failed, status.in_flight) == (1, 1, 0)


def test_refused_reports_change_nothing():
    router = Router(["a", "b"], seed=1)
    spent, ticket = router.choose(), router.choose()
    router.report(spent, 1)
    before = router.status()
    refusals = [(spent, 1.0), (Router(["a"]).choose(), 1.0), ("a", 1.0), (ticket, 1.0, np.nan)]
    for arguments in refusals + [(ticket, latency) for latency in (np.nan, np.inf, -1.0, "1", True)]:
        with pytest.raises(InputError):
            router.report(*arguments)
    assert router.status() == before
    router.report(ticket, np.float32(2))
    assert router.status()[ticket.choice].latency == 2


def test_lost_tickets_are_written_off_and_take_no_memory():
    router = Router(["a", "b"], timeout=1, clock=(clock := Clock()))
    late = router.choose()
    tracemalloc.start()
    for _ in range(20_000):
        clock.now += 0.01
        router.choose()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    in_flight = [status.in_flight for status in router.status().values()]
    assert held < 10_000
    assert 0 < sum(in_flight) <= 205
    router.report(late)
    assert [status.in_flight for status in router.status().values()] == in_flight
    assert router.status()[late.choice].latency == pytest.approx(200)


def test_choices_come_and_go_with_tickets_outstanding():
    router, latencies = Router(["a", "b"], seed=1), {"a": 1.0, "b": 2.0, "c": 0.5}
    tickets = {ticket.choice: ticket for ticket in (router.choose(), router.choose())}
    router.remove("a")
    router.add("c")
    router.report(tickets["a"], 9.0)
    router.report(tickets["b"], 2.0)
    assert {choice: status.latency for choice, status in router.status().items()} == {"b": 2.0, "c": None}
    assert drive(router, latencies, 100).count("c") > 85
    router.disable("c")
    assert set(drive(router, latencies, 300)) == {"b"}
    router.disable("b")
    with pytest.raises(NoChoiceError):
        router.choose()
    router.enable("c")
    assert router.choose().choice == "c"


@given(
    st.lists(st.tuples(st.sampled_from(["add", "remove", "disable", "enable", "choose", "report"]), st.integers(0, 11)))
)
def test_any_sequence_of_calls_keeps_the_books(calls):
    router, enabled, tickets = Router(range(10), seed=1, clock=Clock()), dict.fromkeys(range(10), True), []
    for call, number in calls:
        if call == "choose" and any(enabled.values()):
            tickets.append(router.choose())
            assert enabled[tickets[-1].choice]
        elif call == "report" and tickets:
            router.report(tickets.pop(number % len(tickets)), number, failed=number > 8)
        elif call not in ("choose", "report") and (call == "add") != (number in enabled):
            getattr(router, call)(number)
            enabled[number] = call != "disable"
            if call == "remove":
                del enabled[number]
        status = router.status()
        assert {choice: each.enabled for choice, each in status.items()} == enabled
        assert sum(each.probability for each in status.values()) == pytest.approx(int(any(enabled.values())))
    for ticket in tickets:
        router.cancel(ticket)
    assert not any(each.in_flight for each in router.status().values())


def test_threads_lose_no_count_while_choices_change():
    router, interval = Router(["a", "b"], clock=Clock()), sys.getswitchinterval()

    def work(thread):
        for number in range(2_000):
            with router.choose():
                if number % 100 == 0:
                    router.add((thread, number))
                    router.disable((thread, number))

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert sum(each.chosen for each in router.status().values()) == 16_000
    assert not any(each.in_flight for each in router.status().values())


def test_a_ticket_reported_from_many_threads_counts_once():
    router = Router(["a"])
    tickets = [ticket for _ in range(200) for ticket in [router.choose()] * 4]
    with ThreadPoolExecutor(4) as pool:
        refused = [pool.submit(router.report, ticket, failed=True) for ticket in tickets]
    assert sum(future.exception() is None for future in refused) == router.status()["a"].failed == 200


def test_coroutines_share_a_router_and_a_cancelled_one_is_a_failure():
    router = Router(["a", "b"], clock=Clock())

    async def request(done):
        with router.choose():
            await done.wait()

    async def main():
        done = asyncio.Event()
        tasks = [asyncio.create_task(request(done)) for _ in range(10)]
        await asyncio.sleep(0)
        assert [each.in_flight for each in router.status().values()] == [5, 5]
        tasks[0].cancel()
        done.set()
        await asyncio.gather(*tasks, return_exceptions=True)

    asyncio.run(main())
    assert sum(each.failed + each.in_flight for each in router.status().values()) == 1


@pytest.fixture
def saved(tmp_path):
    router, latencies = Router(["a", 7, "é", "d"], explore=0.2, seed=1), {"a": 1.0, 7: None, "é": 0.9, "d": 3.0}
    drive(router, latencies, 300)
    router.disable("a")
    router.save(tmp_path / "router.json")
    return router, latencies, tmp_path / "router.json"


def test_a_loaded_router_goes_on_as_the_saved_one_does(saved):
    router, latencies, path = saved
    loaded = Router.load(path)
    assert list(loaded.status().items()) == list(router.status().items())
    for each in (router, loaded):
        each.enable("a")
    assert drive(loaded, latencies, 500) == drive(router, latencies, 500)
    assert loaded.status() == router.status()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.update(version=2), "has version 2"),
        (lambda state: state.pop("format"), "not a router's"),
        (lambda state: state["settings"].update(explore=3), "explore is 3"),
        (lambda state: state["choices"].pop(), "sum to"),
        (lambda state: state["choices"][1].update(choice="a"), "a choice already"),
        (lambda state: state["choices"][1].update(cost=np.nan), r"choices\[1\].cost"),
        (lambda state: state["choices"][1].pop("load"), r'choices\[1\]: the key "load" is missing'),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, message):
    path = saved[2]
    damage(state := json.loads(path.read_text()))
    path.write_text(json.dumps(state))
    with pytest.raises(InputError, match=f"router.json: .*{message}"):
        Router.load(path)


def test_a_failed_save_keeps_the_old_file_and_a_cut_file_is_refused(saved):
    router, _, path = saved
    text = path.read_text()
    router.add(("host", 80))
    with pytest.raises(InputError, match="cannot be saved"):
        router.save(path)
    assert path.read_text() == text
    path.write_text(text[:200])
    with pytest.raises(InputError, match="not valid JSON"):
        Router.load(path)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Router("abc"), "single name"),
        (lambda: Router(["a", "a"]), "a choice already"),
        (lambda: Router([["a"]]), "not hashable"),
        (lambda: Router(["a"], explore=2), "explore is 2"),
        (lambda: Router(["east"]).disable("eats"), 'Did you mean "east"'),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


@pytest.mark.parametrize("name", ["slows, fails, recovers", "the same, 10% of reports lost", "one hangs for a while"])
def test_decides_better_than_the_classic_balancers_on_a_simulated_clock(script, name):
    decisions = script("router_decisions")
    ours, robin, least, two = (
        np.array(decisions.simulate(decisions.CASES[name], policy, 10_000, seed=2))
        for policy in ["router", *decisions.RIVALS]
    )
    assert (ours <= np.minimum.reduce([robin / 2, least, two])).all()


def test_the_http_example_serves_requests_and_only_the_failing_server_fails(script):
    answers = script("http_balancer").run("router", seconds=1)
    assert len(answers) == 100
    assert {answer.server for answer in answers} == {0, 1, 2}
    assert all(answer.server == 0 for answer in answers if answer.failed)
