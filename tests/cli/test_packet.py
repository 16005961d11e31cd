QUICK = ("--packets", 5_000, "--replications", 2, "--seed", 1)


def test_the_table_shows_delay_with_loss_and_the_optimum(cli):
    out = cli("packet", "polska", "--policy", "shortest", "--detail", "--overload", 1.1, *QUICK).out
    assert all(words in out for words in ("mean delay", "packets lost", "static optimum", "by cause", "settles in"))


def test_json_has_the_fixed_fields(cli):
    answer = cli("packet", "polska", "--policy", "automata", "--sizes", "per-hop", *QUICK, "--json").json
    (result,) = answer["results"]
    assert set(result["delay"]) == set(result["loss"]) == {"mean", "low", "high"}
    assert result["hops"] > result["packets"] == 2 * (5_000 + answer["settings"]["warmup"])
    assert answer["optimum"]["method"] == "formula"


def test_bad_input_gets_one_message(cli):
    outcome = cli("packet", "polska", "--sizes", "perhop")
    assert (outcome.status, outcome.err) == (2, 'lautomata: unknown kind of sizes "perhop". Did you mean "per-hop"?\n')
