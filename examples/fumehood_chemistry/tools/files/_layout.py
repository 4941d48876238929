"""Finds a table's header and its column of structures, from the rows at its top."""

from __future__ import annotations

import re
from statistics import median_high
from typing import NamedTuple

from ._formulas import is_number
from ._records import Row, is_structure, squash

_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50
_LONGEST_HEADING = 40
_SMILES_ALPHABET = re.compile(r"(?:\[[^][]*\]|Cl|Br|[BCNOPSFIbcnops\d()=#/\\.%@+-])+")
# Flags and codes such as N, NO and CN are valid SMILES by accident.
_LONGEST_ACCIDENT = 2


class NoStructuresError(ValueError):
    """Raised for a table with no column of structures. In a workbook, try the next sheet."""


class Layout(NamedTuple):
    """A table's headings, the index of its column of structures, and where its data starts."""

    headings: list[str]
    column: int
    first_row: int
    """The position of the first row of data: 0 if there is no header."""


def find_layout(rows: list[Row], wanted: str | None, *, smiles_first: bool = False) -> Layout:
    """`smiles_first` is for SMILES files, whose header is there only if it says so."""
    sample = rows[:_SAMPLE_ROWS]
    found = [{i for i, cell in enumerate(row.cells) if is_structure(cell)} for row in sample]
    columns = _structure_columns(sample, found)
    first_data = next((i for i, hits in enumerate(found) if hits & set(columns)), len(sample))
    top = sample[: min(first_data + 1, _MOST_TITLE_ROWS)]
    width = median_high(_filled(row) for row in sample[first_data:] or sample)

    header = _named_header(top, wanted, width)
    if header is None and not smiles_first:
        header = _plain_header(top[:first_data], columns, width)
    if header is None:
        headings = [f"column_{i + 1}" for i in range(max(len(row.cells) for row in rows))]
        if smiles_first and (0 in columns or not columns):
            columns = [0]
    else:
        cells = rows[header].cells
        headings = [str(cell) or f"column_{i + 1}" for i, cell in enumerate(cells)]
        below = _structure_columns(sample[header + 1 :], found[header + 1 :])
        headings += [f"column_{i + 1}" for i in range(len(cells), max(below, default=0) + 1)]
        columns = below
    column = _choose(headings, columns, wanted)
    if header is None and smiles_first and len(headings) > 1:
        headings[1 if column == 0 else 0] = "name"
    return Layout(headings, column, 0 if header is None else header + 1)


def _filled(row: Row) -> int:
    return sum(cell != "" for cell in row.cells)


def _structure_columns(rows: list[Row], found: list[set[int]]) -> list[int]:
    likely, convincing = [], []
    for column in sorted(set().union(*found)):
        hits = [row.cells[column] for row, at in zip(rows, found, strict=True) if column in at]
        filled = sum(column < len(row.cells) and row.cells[column] != "" for row in rows)
        if max(map(len, hits)) <= _LONGEST_ACCIDENT:
            if 2 * len(hits) >= filled:
                likely.append(column)
        elif 4 * len(hits) >= filled:
            convincing.append(column)
    return convincing or likely


def _named_header(top: list[Row], wanted: str | None, width: int) -> int | None:
    """Find the row that names the structure column. A title may mention SMILES too."""
    names = {"smiles", squash(wanted or "") or "smiles"}
    ranked = []
    for position, row in enumerate(top):
        exact = any(cell == wanted or squash(cell) in names for cell in row.cells)
        loose = any(_mentions_smiles(cell) for cell in row.cells)
        is_data = any(len(str(c)) > _LONGEST_ACCIDENT and is_structure(c) for c in row.cells)
        if exact or (loose and not is_data and 2 * _filled(row) > width):
            ranked.append((2 * _filled(row) <= width, not exact, position))
    return min(ranked)[-1] if ranked else None


def _plain_header(above_data: list[Row], columns: list[int], width: int) -> int | None:
    """Find a header among titles and bad first rows: it is wide, and all of it is words."""
    ranked = []
    for position, row in enumerate(above_data):
        over = [str(row.cells[column]) for column in columns if column < len(row.cells)]
        if 2 * _filled(row) > width and not any(map(_SMILES_ALPHABET.fullmatch, over)):
            numbers = sum(is_number(str(cell)) for cell in row.cells)
            if any(over) or not columns:
                ranked.append((_filled(row) < width - 1, numbers > 0, position))
    return min(ranked)[-1] if ranked else None


def _mentions_smiles(cell: object) -> bool:
    return len(str(cell)) <= _LONGEST_HEADING and "smile" in squash(cell)


def _choose(headings: list[str], by_content: list[int], wanted: str | None) -> int:
    listed = ", ".join(repr(heading[:_LONGEST_HEADING]) for heading in headings[:30])
    target = "smiles" if wanted is None else wanted
    choices = [i for i, heading in enumerate(headings) if heading == target] or [
        i for i, heading in enumerate(headings) if squash(heading) == squash(target) != ""
    ]
    if wanted is not None and not choices:
        raise NoStructuresError(
            f"it has no column {wanted!r}. Set smiles_column to one of {listed}"
        )
    named = [i for i, heading in enumerate(headings) if _mentions_smiles(heading)]
    choices = choices or [i for i in named if i in by_content] or by_content or named
    if not choices:
        raise NoStructuresError(
            f"no column holds SMILES in its first {_SAMPLE_ROWS} rows. Its columns are {listed}. "
            "Name the right one with smiles_column; names and InChIs are not read as structures"
        )
    if len(choices) > 1:
        rivals = [headings[i] for i in choices]
        step = "Choose one with smiles_column" if len(set(rivals)) > 1 else "Rename all but one"
        raise ValueError(
            f"the columns {' and '.join(map(repr, rivals))} could each be the structure. {step}"
        )
    return choices[0]
