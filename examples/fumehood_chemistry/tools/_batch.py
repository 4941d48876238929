"""Reads a list of molecules, setting the bad ones aside."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ._progress import with_progress
from ._smiles import read_smiles

if TYPE_CHECKING:
    from rdkit.Chem import Mol


class Entry(NamedTuple):
    """One readable molecule, and its position in the caller's list."""

    position: int
    smiles: str
    mol: Mol
    fields: Mapping[str, Any]
    """The record that the molecule came in, with its name and other columns."""

    def record(self, **fields: Any) -> dict[str, Any]:
        """Return this molecule as a result lists it: in a form that other tools accept."""
        return _merged(self.fields, {"index": self.position, "smiles": self.smiles, **fields})

    def without(self, *names: str) -> Entry:
        """Drop an earlier tool's stale findings. A file's columns are text, and stay."""
        kept = {k: v for k, v in self.fields.items() if k not in names or isinstance(v, str)}
        return self._replace(fields=kept)


class Batch:
    """Yields the readable molecules of a list, and collects the others in `invalid`.

    Molecules are made one at a time, because a large library of them does not fit in a session.
    """

    def __init__(self, molecules: object, argument: str) -> None:
        self._items = _as_list(molecules, argument)
        self.invalid: list[dict[str, Any]] = []

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Entry]:
        self.invalid = []
        for position, item in enumerate(with_progress(self._items, len(self), "molecules")):
            fields = item if isinstance(item, Mapping) else {}
            smiles = fields.get("smiles", item)
            try:
                mol = read_smiles(smiles)
            except ValueError as error:
                text = str(smiles) if isinstance(smiles, str) else None
                own = {"index": position, "smiles": text, "reason": str(error)}
                self.invalid.append(_merged(fields, own))
            else:
                yield Entry(position, str(smiles), mol, fields)

    def set_aside(self, entry: Entry, reason: str) -> None:
        """List as invalid a molecule that was read, but that the tool cannot work on."""
        self.invalid.append(entry.record(reason=reason))


def _merged(given: Mapping[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Add a tool's fields to a record. Text that one would overwrite moves to `input_<name>`."""
    record = {"index": own["index"], **given, **own}
    for name, value in own.items():
        if isinstance(text := given.get(name), str) and text != value:
            record.setdefault(f"input_{name}", text)
    return record


def _as_list(molecules: object, argument: str) -> list[object]:
    if isinstance(molecules, str):
        return [molecules]
    if isinstance(molecules, Mapping) and isinstance(molecules.get("molecules"), list):
        return list(molecules["molecules"])
    # Each of these can be iterated, and would give its keys, column names or byte values.
    if isinstance(molecules, Mapping):
        step = "Pass the list inside it, such as result['passed']"
    elif hasattr(molecules, "columns"):
        step = "Pass its SMILES column, such as table['smiles']"
    elif isinstance(molecules, bytes | bytearray) or not isinstance(molecules, Iterable):
        step = "Pass one such as ['CCO', 'c1ccccc1']"
    else:
        return list(molecules)
    raise ValueError(
        f"{argument} must be a list of SMILES, not {type(molecules).__name__}. {step}."
    )
