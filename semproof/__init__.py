"""Prove or refute claims about linear structural equation models.

Names load on first use, so importing the package, as its pytest plugin does in every project, costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semproof.diagrams.diagram import Diagram
    from semproof.errors import InputError
    from semproof.features.check.api import check, verify
    from semproof.features.corpus import corpus
    from semproof.features.explain.api import check_theorems, explain
    from semproof.features.exports import export
    from semproof.features.models import Model, model
    from semproof.features.ranges.api import bound, when
    from semproof.features.results import Result
    from semproof.features.simpson.api import simpson
    from semproof.features.simulation import simulate
    from semproof.features.suites import run
    from semproof.features.sweep.api import sweep
    from semproof.formats.load import load
    from semproof.outputs.plots import draw

__all__ = [
    "Diagram",
    "InputError",
    "Model",
    "Result",
    "bound",
    "check",
    "check_theorems",
    "corpus",
    "draw",
    "explain",
    "export",
    "load",
    "model",
    "run",
    "simpson",
    "simulate",
    "sweep",
    "verify",
    "when",
]
_MODULES = {
    "diagrams.diagram": ("Diagram",),
    "errors": ("InputError",),
    "features.check.api": ("check", "verify"),
    "features.corpus": ("corpus",),
    "features.explain.api": ("check_theorems", "explain"),
    "features.exports": ("export",),
    "features.models": ("Model", "model"),
    "features.ranges.api": ("bound", "when"),
    "features.results": ("Result",),
    "features.simpson.api": ("simpson",),
    "features.simulation": ("simulate",),
    "features.suites": ("run",),
    "features.sweep.api": ("sweep",),
    "formats.load": ("load",),
    "outputs.plots": ("draw",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"semproof.{module}"), name)
    raise AttributeError(f"module 'semproof' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
