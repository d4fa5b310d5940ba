"""Diagrams as pictures. matplotlib's global state is left alone."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from semproof.algebra.reals import approximate
from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.features.results import Json
from semproof.kernel.points import read_real
from semproof.outputs.layout import Vector, arc, bends, box, positions, wrapped
from semproof.text import FilePath, replacing

MAX_DRAWN = 150
PICTURE_FORMATS = (".png", ".svg", ".pdf")
INK, MUTED = "#1c2330", "#5b6472"
FILLS = {"exposure": "#cfe8d5", "outcome": "#d3e3f7", "control": "#fbe6bd"}
# Names are text, never mathematics, and the same input gives the same bytes.
SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "semproof",
    "font.size": 10,
}
UNDATED = {".svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save(figure: Figure, path: FilePath) -> None:
    if (suffix := Path(path).suffix.lower()) not in PICTURE_FORMATS:
        raise InputError(f"{path}: a picture is one of {', '.join(PICTURE_FORMATS)}")
    with replacing(path) as scratch, styled():
        dots = min(150, 5000 / max(figure.get_size_inches()))
        figure.savefig(scratch, format=suffix[1:], dpi=dots, metadata=UNDATED.get(suffix))


class Sketch:
    """A diagram that has been laid out. `size` is the room that it needs, in inches."""

    def __init__(self, diagram: Diagram) -> None:
        if len(diagram.nodes) > MAX_DRAWN:
            raise InputError(f"a picture is limited to {MAX_DRAWN} nodes, and the diagram has {len(diagram.nodes):,}")
        self.diagram, self.places = diagram, positions(diagram)
        self.bends = bends(diagram, self.places)
        corners = [self.places[node] + side * box(node) / 2 for node in diagram.nodes for side in (1, -1)]
        corners += [
            point + side * 0.15
            for edge in diagram.edges
            for point in self._along(edge, 0.3, 0.5, 0.7)
            for side in (1, -1)
        ]
        self.low, self.high = np.min(corners, axis=0) - 0.12, np.max(corners, axis=0) + 0.12
        self.size: Vector = self.high - self.low

    def _along(self, edge: Edge, *steps: float) -> Vector:
        return arc(self.places[edge.tail], self.places[edge.head], self.bends[edge], np.array(steps))

    @cached_property
    def _traces(self) -> Vector:
        return np.array([self._along(edge, *np.linspace(0, 1, 40)) for edge in self.diagram.edges])

    def _label_place(self, edge: Edge, taken: list[Vector]) -> Vector:
        """Near the middle of the edge, clear of nodes and labels, and not where another edge crosses."""
        others = self._traces[[other is not edge for other in self.diagram.edges]].reshape(-1, 2)

        def room(point: Vector) -> float:
            to_text, to_line = (np.linalg.norm(points - point, axis=1) for points in (np.array(taken), others))
            return float(to_text.min(initial=0.33) + to_line.min(initial=0.15))

        return np.asarray(max(self._along(edge, 0.5, 0.4, 0.6, 0.32, 0.68), key=room))

    def draw(self, axes: Axes, witness: Json | None = None, roles: dict[str, str] | None = None) -> None:
        diagram, patches = self.diagram, {}
        roles = roles or dict.fromkeys(diagram.exposures, "exposure") | dict.fromkeys(diagram.outcomes, "outcome")
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), aspect="equal")
        axes.set_axis_off()
        for node in diagram.nodes:
            (x, y), (width, height), is_latent = self.places[node], box(node), node in diagram.latent
            width = max(width, height)
            shape = f"round,pad=0,rounding_size={0.18 if is_latent else 0.05}"
            fill = FILLS.get(roles.get(node, ""), "#eceef2" if is_latent else "white")
            patch = FancyBboxPatch((x - width / 2, y - height / 2), width, height, shape, fc=fill, ec=MUTED, zorder=3)
            patch.set(linestyle=":" if is_latent else "-", clip_on=False)
            patches[node] = axes.add_patch(patch)
            axes.text(x, y, wrapped(node), ha="center", va="center", color=INK, zorder=4)
        taken = list(self.places.values())
        for edge in diagram.edges:
            arrow = FancyArrowPatch(
                tuple(self.places[edge.tail]),
                tuple(self.places[edge.head]),
                patchA=patches[edge.tail],
                patchB=patches[edge.head],
                arrowstyle="<|-|>" if edge.bidirected else "-|>",
                connectionstyle=f"arc3,rad={self.bends[edge]}",
                mutation_scale=11,
            )
            arrow.set(
                color=MUTED if edge.bidirected else INK,
                linewidth=0.9,
                linestyle="--" if edge.bidirected else "-",
                clip_on=False,
            )
            axes.add_patch(arrow)
            if label := _label(edge, witness):
                taken.append(self._label_place(edge, taken))
                backing = {"fc": "white", "ec": "none", "pad": 1}
                x, y = taken[-1]
                axes.text(x, y, label, ha="center", va="center", size=9, color="#8c2f00", bbox=backing, zorder=5)


def _label(edge: Edge, witness: Json | None) -> str:
    if witness is None:
        return "" if edge.label is None else edge.label if isinstance(edge.label, str) else _short(str(edge.label))
    return f"{edge.label} = " * isinstance(edge.label, str) + _short(witness[edge.key])


def _short(value: str | Json) -> str:
    is_short = isinstance(value, str) and len(value) <= 6
    return str(value) if is_short else f"\u2248{approximate(read_real(value)):.3g}"


def diagram_figure(diagram: Diagram, witness: Json | None = None) -> Figure:
    sketch = Sketch(diagram)
    with styled():
        figure = Figure(figsize=tuple(sketch.size))
        sketch.draw(figure.add_axes((0, 0, 1, 1)), witness)
    return figure


def diagram_svg(diagram: Diagram, witness: Json | None = None) -> str:
    buffer = io.StringIO()
    with styled():
        diagram_figure(diagram, witness).savefig(buffer, format="svg", metadata=UNDATED[".svg"])
    return "<svg" + buffer.getvalue().partition("<svg")[2]
