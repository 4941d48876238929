"""The rule sets that a screen can apply."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rdkit.Chem import Mol
    from rdkit.Chem.rdfiltercatalog import FilterCatalog


@dataclass(frozen=True)
class Limit:
    """The range of a property that passes, ends included unless `strict`."""

    descriptor: str
    label: str
    maximum: float
    minimum: float = -math.inf
    strict: bool = False
    """Whether a value equal to the maximum fails."""

    def violation(self, value: float | None) -> str | None:
        if value is None:
            return f"{self.label} cannot be computed"
        if value < self.minimum:
            sign, bound = "<", self.minimum
        elif value > self.maximum or (self.strict and value == self.maximum):
            sign, bound = ">=" if self.strict else ">", self.maximum
        else:
            return None
        short, limit = f"{value:g}", f"{bound:g}"
        return f"{self.label} {value if short == limit else short} {sign} {limit}"


@dataclass(frozen=True)
class RuleSet:
    """A published filter: limits on properties, or a catalog of structural alerts."""

    reference: str
    limits: tuple[Limit, ...] = ()
    catalog: str | None = None
    """The name of one of RDKit's catalogs of structural alerts."""
    tolerant: bool = False
    """Whether `max_violations` applies. Otherwise one violation fails the molecule."""

    def violations(self, mol: Mol, values: dict[str, float | None]) -> list[str]:
        verdicts = (limit.violation(values[limit.descriptor]) for limit in self.limits)
        found = [verdict for verdict in verdicts if verdict]
        if self.catalog:
            alerts = _catalog(self.catalog).GetMatches(mol)
            found += [f"alert {alert.GetDescription()}" for alert in alerts]
        return found


RULE_SETS = {
    "lipinski": RuleSet(
        "Lipinski et al., Adv. Drug Deliv. Rev. 1997, 23, 3. doi:10.1016/S0169-409X(96)00423-1",
        limits=(
            Limit("MolWt", "molecular weight", 500),
            Limit("MolLogP", "logP", 5),
            Limit("NHOHCount", "H-bond donors (NH and OH)", 5),
            Limit("NOCount", "H-bond acceptors (N and O)", 10),
        ),
        tolerant=True,
    ),
    "veber": RuleSet(
        "Veber et al., J. Med. Chem. 2002, 45, 2615. doi:10.1021/jm020017n",
        limits=(
            Limit("VeberRotatableBonds", "rotatable bonds", 10),
            Limit("TPSA", "polar surface area", 140),
        ),
    ),
    "ghose": RuleSet(
        "Ghose et al., J. Comb. Chem. 1999, 1, 55. doi:10.1021/cc9800071",
        limits=(
            Limit("MolWt", "molecular weight", 480, minimum=160),
            Limit("MolLogP", "logP", 5.6, minimum=-0.4),
            Limit("MolMR", "molar refractivity", 130, minimum=40),
            Limit("TotalAtomCount", "atoms (with hydrogens)", 70, minimum=20),
        ),
    ),
    # The upper bounds of the paper's 95% ellipse, which is how the rule is commonly applied.
    "egan": RuleSet(
        "Egan et al., J. Med. Chem. 2000, 43, 3867. doi:10.1021/jm000292e",
        limits=(Limit("MolLogP", "logP", 5.88), Limit("TPSA", "polar surface area", 131.6)),
    ),
    # The paper does not define donors and acceptors, so these are RDKit's.
    "rule_of_three": RuleSet(
        "Congreve et al., Drug Discov. Today 2003, 8, 876. doi:10.1016/S1359-6446(03)02831-9",
        limits=(
            Limit("MolWt", "molecular weight", 300, strict=True),
            Limit("MolLogP", "logP", 3),
            Limit("NumHDonors", "H-bond donors", 3),
            Limit("NumHAcceptors", "H-bond acceptors", 3),
        ),
    ),
    "pains": RuleSet(
        "Baell and Holloway, J. Med. Chem. 2010, 53, 2719. doi:10.1021/jm901137j", catalog="PAINS"
    ),
    "brenk": RuleSet(
        "Brenk et al., ChemMedChem 2008, 3, 435. doi:10.1002/cmdc.200700139", catalog="BRENK"
    ),
}


@cache
def _catalog(name: str) -> FilterCatalog:
    from rdkit.Chem.rdfiltercatalog import FilterCatalog, FilterCatalogParams

    return FilterCatalog(getattr(FilterCatalogParams.FilterCatalogs, name))
