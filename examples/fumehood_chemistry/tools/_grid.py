"""Lays structures out on one PNG."""

from __future__ import annotations

import math
import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rdkit.Chem import Mol

_PANEL_WIDTH, _PANEL_HEIGHT = 320, 260
_LONGEST_SIDE = 2000  # What every model's API accepts.
_LONGEST_LEGEND = 48
# RDKit draws a legend byte by byte, in a font with ASCII alone.
_SPELLED = str.maketrans({"µ": "u", "μ": "u", "α": "alpha", "β": "beta", "±": "+/-", "–": "-"})


class Panel(NamedTuple):
    """One cell of the grid: a molecule, its legend, and the atoms of each match to highlight."""

    mol: Mol
    legend: str
    occurrences: list[list[int]]

    def atoms(self) -> list[int]:
        return sorted({atom for atoms in self.occurrences for atom in atoms})

    def bonds(self) -> list[int]:
        """Return the bonds inside an occurrence, and not those that join two of them."""
        return [
            bond.GetIdx()
            for bond in self.mol.GetBonds()
            if any(
                bond.GetBeginAtomIdx() in atoms and bond.GetEndAtomIdx() in atoms
                for atoms in self.occurrences
            )
        ]


def draw_grid(panels: list[Panel], columns: int) -> bytes:
    from rdkit import rdBase
    from rdkit.Chem.Draw import rdMolDraw2D

    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    width = min(_PANEL_WIDTH, _LONGEST_SIDE // columns)
    height = min(_PANEL_HEIGHT, _LONGEST_SIDE // rows)
    canvas = rdMolDraw2D.MolDraw2DCairo(columns * width, rows * height, width, height)
    # At one scale, a single large molecule would shrink all the others.
    options: Any = canvas.drawOptions()
    options.drawMolsSameScale = False
    options.legendFontSize = 18
    options.legendFraction = 0.15
    with rdBase.BlockLogs():
        canvas.DrawMolecules(
            [panel.mol for panel in panels],
            highlightAtoms=[panel.atoms() for panel in panels],
            highlightBonds=[panel.bonds() for panel in panels],
            legends=[_drawable(panel.legend) for panel in panels],
        )
    canvas.FinishDrawing()
    return bytes(canvas.GetDrawingText())


def _drawable(legend: str) -> str:
    letters = unicodedata.normalize("NFKD", legend.translate(_SPELLED))
    text = "".join(c if c.isascii() else "?" for c in letters if not unicodedata.combining(c))
    return text if len(text) <= _LONGEST_LEGEND else text[: _LONGEST_LEGEND - 3] + "..."
