"""What a result says about itself, in a form that a terminal, a page or a notebook can lay out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lautomata.estimates import Estimate, Estimates


@dataclass(frozen=True)
class Table:
    """Cells that are already worded. The first `labels` columns hold names, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


@dataclass(frozen=True)
class Summary:
    """The finding in a sentence, the tables behind it, and notes on what was assumed or filled in."""

    finding: str
    tables: Sequence[Table]
    notes: Sequence[str] = ()


class Reportable(Protocol):
    """What every command's result offers."""

    def summary(self) -> Summary: ...

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints, `settings` included: all that is needed to repeat the run."""
        ...


def plain(value: Any) -> Any:
    """Turn estimates and arrays, however nested, into what JSON can hold. NaN and infinity become None.

    >>> plain({"blocking": Estimate(0.5, None, None), "series": np.array([1.0, np.nan])})
    {'blocking': {'mean': 0.5, 'low': None, 'high': None}, 'series': [1.0, None]}
    """
    match value:
        case float():
            return float(value) if math.isfinite(value) else None
        case Estimate() | Estimates():
            return plain(vars(value))
        case np.ndarray() if value.dtype.kind == "f":
            return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
        case np.ndarray() | np.generic():
            return value.tolist()
        case Mapping():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return value
