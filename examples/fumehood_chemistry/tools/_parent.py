"""Turns one structure as drawn into its parent compound, noting each change."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from ._salts import main_fragment
from ._smarts import read_smarts

if TYPE_CHECKING:
    from rdkit.Chem import Mol

# Bonds to groups 1 and 2 are salts drawn covalently. Cutting any other metal's ruins the compound.
_COMPLEXING_METALS = (13, *range(21, 33), *range(39, 52), *range(57, 85), *range(89, 104))


class Parent(NamedTuple):
    """A standardized molecule, with what was done to it."""

    mol: Mol
    changes: list[str]
    warnings: list[str]


class Standardizer:
    """Turns molecules into their parent compounds, with one set of options."""

    def __init__(self, strip_salts: bool, neutralize: bool) -> None:
        from rdkit import rdBase
        from rdkit.Chem.MolStandardize import rdMolStandardize as standard

        self._strip_salts, self._neutralize = strip_salts, neutralize
        metals = ",".join(f"#{number}" for number in _COMPLEXING_METALS)
        self._metal = read_smarts(f"[{metals}]")
        with rdBase.BlockLogs():
            self._disconnector = standard.MetalDisconnector()
            self._normalizer = standard.Normalizer()
            self._reionizer = standard.Reionizer()
            self._uncharger = standard.Uncharger()

    def __call__(self, drawn: Mol) -> Parent:
        from rdkit import Chem, rdBase

        if drawn.HasSubstructMatch(self._metal):
            return Parent(
                drawn, [], ["Holds a metal that may be part of the compound: left as is."]
            )
        changes: list[str] = []
        warnings: list[str] = []
        with rdBase.BlockLogs():
            mol = self._normalizer.normalize(self._disconnector.Disconnect(drawn))
            Chem.SanitizeMol(mol)
            mol = self._reionizer.reionize(mol)
            if _fragments(mol) != _fragments(drawn):
                changes.append("redrew functional groups in their standard form")
            if self._strip_salts and (before := _fragments(mol)).total() > 1:
                mol, guessed = main_fragment(mol)
                if guessed:
                    warnings.append("A mixture or an unknown salt: the largest fragment was kept.")
                changes.append(f"removed {'.'.join((before - _fragments(mol)).elements())}")
            if self._neutralize:
                charged, mol = _fragments(mol), self._uncharger.uncharge(mol)
                if _fragments(mol) != charged:
                    changes.append("neutralized")
                if charge := Chem.GetFormalCharge(mol):
                    warnings.append(f"A charge of {charge:+d} remains.")
            Chem.SanitizeMol(mol)
            Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
        return Parent(mol, changes, warnings)


def _fragments(mol: Mol) -> Counter[str]:
    from rdkit import Chem

    return Counter(Chem.MolToSmiles(mol).split("."))
