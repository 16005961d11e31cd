"""Studies: the thesis's experiments, and sweeps over any job."""

from typing import TYPE_CHECKING

from lautomata._lazy import lazy_names

if TYPE_CHECKING:
    from lautomata.study.result import Failure as Failure
    from lautomata.study.result import Result as Result
    from lautomata.study.running import load as load
    from lautomata.study.running import run as run

__all__, __getattr__, __dir__ = lazy_names(__name__, {"result": ["Failure", "Result"], "running": ["load", "run"]})
