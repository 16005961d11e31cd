"""The options of `reproduce`."""

from collections.abc import Sequence

from lautomata._core.forms import repeated
from lautomata._core.options import Parallel, Seeded, option


class ReproduceOptions(Parallel, Seeded, kw_only=False):
    experiment: str | Sequence[str] | None = option(
        None, "An experiment to run, such as 1a or jobs.", repeated("NAME"), shown="all"
    )
