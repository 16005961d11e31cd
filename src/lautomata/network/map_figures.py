"""Draws a network: as it was read, or coloured by its load."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from lautomata._compile import Floats, Ints
from lautomata.drawing import GREY, INK, RED, SCALE, canvas, hover_points, label, strokes
from lautomata.files import counted
from lautomata.network.layout import courses, placed, places
from lautomata.network.model import Network
from lautomata.network.results import RoutingComparison, percent
from lautomata.network.scenario import Incident, LinkFailure, NodeFailure, Overload
from lautomata.summary import Chart

_MOST_LINKS = 5_000
_MOST_NAMED = 40
_MOST_IN_MATRIX = 200
_LOADS = (0.0, 0.25, 0.5, 0.7, 0.8, 0.9, 1.0)
_LOAD_COLOURS = sample_colorscale("Viridis", [0.9, 0.75, 0.58, 0.4, 0.22, 0.0])


def load_map(comparison: RoutingComparison[Any], lead: str) -> Chart:
    """Colour links by their utilisation under the policy `lead`, with a button for each other policy."""
    network, loads = comparison.network, {result.policy: result.link_utilisation.mean for result in comparison}
    points, figure = places(network), _sheet(network)
    lines, shown = courses(network, points), _largest(np.nan_to_num(list(loads.values())).max(axis=0))
    for policy, load in loads.items():
        grades = np.digitize(np.nan_to_num(load[shown]), _LOADS[1:-1])
        for grade, (low, high) in enumerate(pairwise(_LOADS)):
            pen = {"color": _LOAD_COLOURS[grade], "width": (1.5 + 0.6 * grade) * _fineness(network)}
            course = strokes(lines[shown[grades == grade]])
            figure.add_scatter(**course, line=pen, name=f"{low * 100:.0f} to {high:.0%}", visible=policy == lead)
    if len(loads) > 1:
        _add_switch(figure, list(loads), lead)
    facts = [[f"{label(policy)}: {percent(load[link])}" for policy, load in loads.items()] for link in shown]
    _add_sites(figure, network, points, lines, shown, facts)
    _mark_incidents(figure, network, comparison.plan.incidents, points, lines)
    title = "Utilisation of the links" + (f" under {lead}" if len(loads) == 1 else "")
    return Chart("network", title, figure, f"Means over the whole run. {_caption(network, 'busiest')}", wide=False)


def network_charts(network: Network) -> Iterator[Chart]:
    """Draw what a file holds."""
    points, figure = places(network), _sheet(network)
    lines, shown = courses(network, points), _largest(np.nan_to_num(network.capacity))
    figure.add_scatter(**strokes(lines[shown]), line={"color": SCALE[2], "width": 2 * _fineness(network)})
    columns = {"capacity": network.capacity, "delay in seconds": network.delay}
    facts = [[f"{name}: {of[link]:.4g}" for name, of in columns.items() if np.isfinite(of[link])] for link in shown]
    _add_sites(figure, network, points, lines, shown, facts)
    yield Chart("network", "Nodes and links", figure.update_layout(showlegend=False), _caption(network), wide=False)
    if len(network.pairs) and len(network.nodes) <= _MOST_IN_MATRIX:
        yield Chart("demands", "Demands", _demand_matrix(network), wide=False)


def _demand_matrix(network: Network) -> go.Figure:
    amounts, names = np.zeros((len(network.nodes),) * 2), [label(name, 200) for name in network.nodes]
    amounts[tuple(network.pairs.T)] = network.demand
    unit = {"circuits": "erlangs", "bit/s": "bit/s"}.get(str(network.unit), "no unit")
    figure = canvas("to", "from", height=480, xaxis_type="category", yaxis_type="category", yaxis_autorange="reversed")
    hover = "%{y} to %{x}: %{z:.4g}<extra></extra>"
    return figure.add_heatmap(z=amounts, x=names, y=names, colorscale=SCALE, colorbar_title=unit, hovertemplate=hover)


def _sheet(network: Network) -> go.Figure:
    return canvas(
        height=460 if len(network.nodes) <= 150 else 640,
        xaxis={"visible": False},
        yaxis={"visible": False, "scaleanchor": "x"},
        legend={"y": 0, "yanchor": "top", "font_size": 12},
    )


def _fineness(network: Network) -> float:
    return float(np.clip((60 / max(len(network.links), 1)) ** 0.35, 0.35, 1.0))


def _largest(amounts: Floats) -> Ints:
    return np.argsort(-amounts, kind="stable")[:_MOST_LINKS]


def _add_switch(figure: go.Figure, policies: Sequence[str], lead: str) -> None:
    owners = [policy for policy in policies for _ in _LOAD_COLOURS]
    buttons = [
        {
            "label": label(policy, 30),
            "method": "restyle",
            "args": [{"visible": [owner == policy for owner in owners]}, list(range(len(owners)))],
        }
        for policy in policies
    ]
    kind = {"type": "buttons", "direction": "right"} if len("".join(policies)) < 40 else {"type": "dropdown"}
    place = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
    figure.update_layout(updatemenus=[{"buttons": buttons, "active": policies.index(lead), **kind, **place}])


def _add_sites(
    figure: go.Figure, network: Network, points: Floats, lines: Floats, shown: Ints, facts: Sequence[Sequence[str]]
) -> None:
    """Add the nodes, and what a hover says of them and of the links."""
    titles = [f"<b>{label(network.label(ends), 100)}</b>" for ends in network.links[shown]]
    hover_points(figure, lines[shown, 1], ["<br>".join([title, *of]) for title, of in zip(titles, facts, strict=True)])
    guessed = ~np.isfinite(network.position).all(axis=1) & placed(network)
    figure.add_scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers+text",
        text=_fitting_names(network, points),
        textposition="top center",
        textfont={"size": 11, "shadow": "auto"},
        hovertext=[label(name) for name in network.nodes],
        hoverinfo="text",
        marker={"size": 9 * _fineness(network), "color": np.where(guessed, "white", INK), "line_color": GREY},
        marker_line_width=1,
        showlegend=False,
        cliponaxis=False,
    )


def _fitting_names(network: Network, points: Floats) -> list[str]:
    """Name the best-connected nodes first, and leave out a name that would cover another."""
    names, named = [""] * len(points), np.empty((0, 2))
    if len(points) <= 2 * _MOST_NAMED:
        for node in np.argsort(-np.bincount(network.links.ravel(), minlength=len(points)), kind="stable"):
            room = [0.013 * min(len(network.nodes[node]) + 2, 18), 0.03]
            if not (np.abs(named - points[node]) < room).all(axis=1).any() and len(named) < _MOST_NAMED:
                names[node], named = label(network.nodes[node], 18), np.vstack([named, points[node]])
    return names


def _mark_incidents(
    figure: go.Figure, network: Network, incidents: Sequence[Incident], points: Floats, lines: Floats
) -> None:
    marks: Mapping[str, list[tuple[Floats, Incident]]] = {"failure": [], "overload": []}
    for incident in incidents:
        if isinstance(incident, LinkFailure):
            marks["failure"].extend((middle, incident) for middle in lines[incident.links(network), 1])
        elif isinstance(incident, NodeFailure | Overload) and incident.node is not None:
            kind = "failure" if isinstance(incident, NodeFailure) else "overload"
            marks[kind].append((points[network.node(incident.node)], incident))
    for kind, symbol in (("failure", "x"), ("overload", "circle-open")):
        if marks[kind]:
            x, y = np.transpose([point for point, _ in marks[kind]])
            texts = [label(incident, 100) for _, incident in marks[kind]]
            marker = {"symbol": symbol, "size": 17, "color": RED, "line": {"color": "white", "width": 1.5}}
            figure.add_scatter(x=x, y=y, mode="markers", marker=marker, name=kind, hovertext=texts, hoverinfo="text")


def _caption(network: Network, chosen: str = "largest") -> str:
    missing = int((~np.isfinite(network.position).all(axis=1)).sum())
    if not placed(network):
        said = "There are no coordinates, so distances follow the number of hops."
    elif missing:
        said = f"Hollow dots mark {counted(missing, 'node')} without coordinates, drawn among their neighbours."
    else:
        said = "Nodes are at their coordinates."
    return said + f" Only the {_MOST_LINKS:,} {chosen} links are drawn." * (len(network.links) > _MOST_LINKS)
