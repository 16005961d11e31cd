"""Which step sizes a rule takes, for the jobs that run one rule and have only the options `a` and `b` for it."""

from lautomata._core.errors import refuse_idle
from lautomata.automata.rules.rule import Rule, make_rule


def options_taken(rule: str | Rule, b: float | None) -> set[str]:
    taken = set() if isinstance(rule, Rule) else set(make_rule(rule).settings)
    if "b" in taken and b is None:
        taken.add("a")  # b follows from it
    return taken


def idle_steps(rule: str | Rule, b: float | None) -> set[str]:
    """Return those of `a`, `b` and `floor` that have no effect on a rule. One that is already made takes none.

    >>> sorted(idle_steps("lri", None)), sorted(idle_steps("tsetlin", None))
    (['b'], ['a', 'b', 'floor'])
    """
    return {"a", "b", "floor"} - options_taken(rule, b)


def rule_with_steps(rule: str | Rule, a: float | None, b: float | None) -> Rule:
    """Return the rule, and refuse a step that it does not take."""
    made, idle = make_rule(rule, a=a, b=b), idle_steps(rule, b)
    refuse_idle(f"on the rule {made.name}", a=a if "a" in idle else None, b=b if "b" in idle else None)
    return made
