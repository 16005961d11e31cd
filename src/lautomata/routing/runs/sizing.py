"""Decides how much longer a run must be: to settle, to show its levels, or to reach a precision."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lautomata.network.scenario import conditions_at
from lautomata.routing.options import MAX_REPLICATIONS
from lautomata.routing.runs.measurements import SIGNIFICANCE, Measurements, unmet_needs
from lautomata.routing.runs.plan import RunPlan
from lautomata.routing.runs.replication import Relaxation, SimulatedPolicy, opens_steadily

PRECISION_BUDGETS = 100
"""To reach a precision, a policy may simulate so many times the budget of one warm-up, over all replications."""
_GROWTH = 3.0
"""By which a run grows when a figure drifts, and nothing says for how long it will."""
_MARGIN = 1.25
"""On a need that was measured, so that measuring it again does not ask for a little more."""
_WORTH_REPEATING = 2.0
"""A measurement is made again for the sake of its length only if it should be so many times as long."""
_SUSPICION = 0.2
"""The significance at which a policy that is likely to drift goes on. Learning slows down long before it ends."""
_AMPLE_REPLICATIONS = 20
"""Past so many, longer runs are the cheaper way to precision, since they share their warm-up."""


class Sizes(NamedTuple):
    """A plan, each policy's warm-up, and the policies that are likely to drift: those that did, or that learn."""

    plan: RunPlan
    warmups: Mapping[str, int]
    suspects: frozenset[str]


def first_sizes(plan: RunPlan, policies: Mapping[str, SimulatedPolicy]) -> Sizes:
    """Size a run by what can be told from the network and the policies alone."""

    def expected(time: float) -> dict[str, Relaxation]:
        conditions = conditions_at(plan.network, plan.events, time)
        return {name: policy.relaxation(conditions) for name, policy in policies.items()}

    opening = expected(-1.0)
    suspects = frozenset(name for name, policy in policies.items() if policy.unpredictable)
    # A learner may hardly move at first, which a test for drift would take for a steady state.
    warmups = {
        name: _warmup_for(
            plan, [*unmet_needs(plan, each, plan.warmup), plan.scale.enough * (name in suspects)], plan.warmup
        )
        for name, each in opening.items()
    }
    factors = [_measuring_factor(plan, each) for each in opening.values()]
    for span in _stretchable(plan):
        factors += [
            _span_factor(plan, span, need)
            for each in expected(plan.spans[span][0]).values()
            for need in each.for_a_level
        ]
    return Sizes(_lengthened(plan, factors), warmups, suspects)


def next_sizes(sizes: Sizes, measured: Mapping[str, Measurements], *, with_levels: bool) -> Sizes:
    """Size the next round by what the last one showed. If nothing changes, the experiment is over."""
    plan, warmups, suspects = sizes.plan, dict(sizes.warmups), set(sizes.suspects)
    for name, found in measured.items():
        needs = found.warmup_needs
        warmups[name] = _warmup_for(plan, needs, found.warmup, _MARGIN)
        if not needs and plan.given.warmup is None and found.drifts(_SUSPICION if name in suspects else SIGNIFICANCE):
            warmups[name] = max(found.warmup, min(int(_GROWTH * (found.warmup + plan.expected)), plan.scale.budget))
            suspects.add(name)
    factors = [_measuring_factor(plan, found.opening.relaxation) for found in measured.values()]
    if with_levels:
        warm = [found for name, found in measured.items() if warmups[name] == found.warmup and found.settled]
        factors += [factor for found in warm for factor in _level_factors(found)]
    longer = _lengthened(plan, factors)
    if plan.given.precision and longer is plan and warmups == sizes.warmups:
        longer = _more_precise(plan, measured.values(), plan.given.precision)
    return Sizes(longer, warmups, frozenset(suspects))


def _warmup_for(plan: RunPlan, needs: Iterable[float], warmup: int, margin: float = 1.0) -> int:
    """Meet every need that the budget allows. Going part of the way to another would cost much, and settle nothing."""
    budget = plan.scale.budget if plan.given.warmup is None else 0
    return max([warmup, *(min(math.ceil(margin * need), budget) for need in needs if need <= budget)])


def _stretchable(plan: RunPlan) -> list[int]:
    """Return the spans after an incident that grow with the run. Demands that follow a cycle set its length."""
    if plan.given.fixes_length or not (plan.events and plan.expected) or len(plan.incidents) < len(plan.events):
        return []
    doubled = plan.longer(2.0).spans
    if len(doubled) != len(plan.spans):
        return []
    lengths = [[end - start for start, end in spans] for spans in (plan.spans, doubled)]
    growing = [span for span, (now, then) in enumerate(zip(*lengths, strict=True)) if then > 1.5 * now]
    return [span for span in growing if span or not opens_steadily(plan)]


def _span_factor(plan: RunPlan, span: int, need: float, margin: float = 1.0) -> float:
    """Return how many times as long the run must be for `need` seconds to fit into the first half of a span."""
    now, doubled = (each.spans[span][1] - each.spans[span][0] for each in (plan, plan.longer(2.0)))
    return 1.0 if 2 * need <= now else 1 + (2.01 * margin * need - now) / (doubled - now)


def _level_factors(found: Measurements) -> list[float]:
    plan, spans = found.plan, _stretchable(found.plan)
    needs = [(span, need) for span in spans for need in found.spans[span].relaxation.for_a_level]
    factors = [_span_factor(plan, span, need, _MARGIN) for span, need in needs]
    if not all(_affordable(plan, factor) for factor in factors):
        return []  # in a longer run, a queue that cannot fill would only take longer to drain
    return factors + [_GROWTH for span in spans if found.level_drifts(span)]


def _measuring_factor(plan: RunPlan, relaxation: Relaxation) -> float:
    wanted = relaxation.measuring / plan.duration
    if plan.events or wanted < _WORTH_REPEATING or unmet_needs(plan, relaxation, plan.scale.budget):
        return 1.0
    return min(wanted, plan.scale.budget / plan.expected)


def _affordable(plan: RunPlan, factor: float) -> bool:
    return factor <= max(1.0, plan.scale.budget / plan.expected)


def _lengthened(plan: RunPlan, factors: Sequence[float]) -> RunPlan:
    factor = max((factor for factor in factors if _affordable(plan, factor)), default=1.0)
    return plan.longer(factor) if factor > 1.001 and not plan.given.fixes_length else plan


def _more_precise(plan: RunPlan, measured: Iterable[Measurements], precision: float) -> RunPlan:
    """Add replications, or length, for the policies that could reach the precision within the budget."""
    factor = 1.0
    for found in measured:
        figure = found.figures[plan.scale.headline[-1]]
        if figure.precision <= precision or figure.low is None or not figure.high or not found.settled:
            continue
        room = PRECISION_BUDGETS * plan.scale.budget / (plan.replications * (found.warmup + plan.expected))
        at_best = ((figure.high - figure.low) / 2 / figure.high / precision) ** 2
        if room > max(at_best, 1.5):
            factor = max(factor, min(max(1.1 * (figure.precision / precision) ** 2, 1.5), 30.0, room))
    # The mean over a scenario depends on its length, so that must stay.
    may_lengthen = not plan.given.fixes_length and not plan.events
    most = plan.given.replications or (_AMPLE_REPLICATIONS if may_lengthen else MAX_REPLICATIONS)
    replications = min(math.ceil(plan.replications * factor), most)
    grown = plan if replications == plan.replications else replace(plan, replications=replications)
    rest = factor * plan.replications / replications
    return grown.longer(rest) if may_lengthen and rest > 1.001 else grown
