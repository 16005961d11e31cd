"""What newcomers pass to the library by mistake gets one clear message."""

import networkx as nx
import pytest

import lautomata
from lautomata import InputError, Problem, circuit, mapping, packet, read_network, read_problem, study, trade
from lautomata.network import LinkFailure

TRUNKS, RADAR = read_network("trunks"), read_problem("radar")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: mapping.solve("radar"), "read_problem"),
        (lambda: mapping.Mapper(TRUNKS), "read_problem"),
        (lambda: mapping.remap(RADAR, fail="gpu"), "what solve returned"),
        (lambda: mapping.solve(RADAR, "heft", limits=["makespan=70"]), "Give them like"),
        (lambda: trade.solve(RADAR), "read_trade"),
        (lambda: circuit.lower_bound("trunks"), "read_network"),
        (lambda: circuit.simulate(TRUNKS, scenario="A,B"), "list of events"),
        (lambda: circuit.simulate(TRUNKS, lod=2), 'Did you mean "load"'),
        (lambda: packet.simulate(TRUNKS, bufer=2), 'Did you mean "buffer"'),
        (lambda: LinkFailure(at=2, until=1), "not after its start"),
        (lambda: lautomata.write_report(TRUNKS, "never.html"), "what a job returned"),
        (lambda: study.load("nowhere"), r"^nowhere: holds no study"),
    ],
)
def test_the_message_gives_the_remedy(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("d.csv", "source,target,demand\nA,B,0\n", "no demands above zero"), ("t.toml", "job = 'map'\n", "`study`")],
)
def test_a_file_without_demands_is_not_taken_for_them(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_network("trunks", demands=tmp_path / name)


def test_a_graph_or_its_node_link_words_serve_as_a_problem():
    graph = nx.DiGraph([("a", "b")])
    nx.set_node_attributes(graph, 2, "work")
    listed = {"tasks": [{"id": name, "work": 2} for name in "ab"], "links": [{"source": "a", "target": "b"}]}
    assert mapping.solve(graph, "heft").makespan == mapping.solve(Problem.from_dict(listed), "heft").makespan == 4


def test_links_follow_their_machines_into_another_order():
    problem = Problem.build([("t", 1)], machines=["a", "b"], bandwidth=[[0, 1], [2, 0]])
    assert problem.with_machines(["b", "a"]).bandwidth == ((0, 2), (1, 0))


def test_a_study_says_that_its_runs_broke_their_limits():
    result = study.run({"job": "map", "problem": "radar", "solver": "heft", "limit": "makespan=1"}, jobs=1)
    assert "1 run found nothing within the limits" in result.summary().finding


def test_a_rule_is_found_by_name():
    result = lautomata.learn(["lri", "lrp"], steps=10, runs=2)
    assert result["lrp"] is result[1]
