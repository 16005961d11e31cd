"""What a simulation of calls found."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from lautomata._core.estimates import Estimate
from lautomata._core.reporting.summary import Table
from lautomata._core.reporting.wording import percent
from lautomata.circuit.analysis.bounds import Bound, bound_over
from lautomata.circuit.engine.simulation import MANY_PAIRS
from lautomata.routing.results import RoutingComparison, RoutingResult, verdict


@dataclass(frozen=True, eq=False, repr=False)
class CallResult(RoutingResult):
    """How one policy routed calls."""

    headline = ("blocking",)

    @property
    def bound(self) -> Bound:
        """The least that any routing could lose. It is worked out when first asked for."""
        return self.plan.topology.derived(self.plan, lambda: bound_over(self.plan))

    @property
    def blocking(self) -> Estimate:
        """The share of calls that were not connected."""
        return self.measured.figures["blocking"]

    @property
    def attempts(self) -> Estimate:
        """The paths looked at for each call; hop by hop, 1 plus the crankbacks."""
        return self.measured.figures["attempts"]

    @property
    def dropped(self) -> Estimate:
        """The number of calls in a run that a failure cut off. They are not part of `blocking`."""
        return self.measured.figures["dropped"]

    @property
    def utilisation(self) -> Estimate:
        """The share of all circuits in use."""
        return self.measured.figures["utilisation"]

    @property
    def calls(self) -> int:
        """All that were simulated, warm-up and every replication included."""
        return self.measured.totals["calls"]

    def _alone(self) -> "CallComparison":
        return CallComparison((self,))


@dataclass(frozen=True, eq=False)
class CallComparison(RoutingComparison[CallResult]):
    """Policies that met the same calls. `drill` is a second experiment, in which the busiest link fails."""

    drill: "CallComparison | None" = None

    @property
    def bound(self) -> Bound:
        return self.results[0].bound

    def _tables(self) -> list[Table]:
        rows = [
            [
                result.policy,
                result.worded("blocking", percent),
                f"{result.attempts.mean:.2f}".replace("nan", "-"),
                percent(result.utilisation.mean),
            ]
            for result in self
        ]
        lp = "skipped" if self.bound.lp is None else percent(self.bound.lp)
        rows.append(["lower bound", f"cut {percent(self.bound.cut)}, LP {lp}", "", ""])
        table = Table(self._title(), ["policy", "calls lost", "attempts", "utilisation"], rows)
        return [table, *(self.drill or self)._event_tables("lost", {"blocking": percent}, "dropped")]

    def to_dict(self) -> dict[str, Any]:
        drill = {"drill": self.drill.to_dict()} if self.drill else {}
        return self._dict(bound={"blocking": self.bound.blocking, **asdict(self.bound)}) | drill

    def _finding(self) -> str:
        best, *rivals = sorted(self, key=lambda result: result.blocking.mean)
        if math.isnan(best.blocking.mean):
            return "No call was offered."
        lost = percent(best.blocking.mean)
        lead = (
            f"loses fewest calls: {lost}, {verdict(best, rivals[0], 'blocking')}"
            if rivals
            else f"loses {lost} of calls"
        )
        if self.bound.blocking < 1e-5:
            return f"{best.policy} {lead}. The lower bound is practically zero."
        least = f"lose less than {percent(self.bound.blocking)}"
        if best.blocking.mean < self.bound.blocking:
            return f"{best.policy} {lead}. Over longer runs, no routing can {least}."
        return f"{best.policy} {lead}. No routing can {least}."

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self.bound.unconnected > 0 and self.plan.topology.connected().all():
            notes.append(f"Failures cut off {percent(self.bound.unconnected)} of the calls, which count as lost.")
        if self.bound.lp is None:
            notes.append("The LP bound is skipped, since it would take too long for so many pairs.")
        if len(self.network.pairs) > MANY_PAIRS:
            notes.append(
                "With so many pairs, policies that would keep 12 candidate paths keep 4, unless told otherwise."
            )
        return notes + (self.drill._level_notes() if self.drill else [])


Result = CallResult  # as the package exports it


Comparison = CallComparison  # as the package exports it
