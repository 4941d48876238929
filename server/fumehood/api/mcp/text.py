"""Makes a program's output fit for a model: no terminal codes, and within a size."""

import re
from collections.abc import Sequence

MAX_TEXT_BYTES = 24_000
"""For a result's text. It is in bytes because digits and SMILES come close to a token a byte."""

_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)
_SANDBOX_CUT = re.compile(rb"\[\.\.\. [\d,]+ bytes cut; ([^\n]{1,200}) \.\.\.\]")


def readable(text: str) -> str:
    """Drop terminal codes, and keep the last state of each line that was redrawn."""
    lines = _TERMINAL_CODE.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut(text: str, limit: int, advice: str = "") -> str:
    """Keep about `limit` bytes of the head and tail, with `advice` on how to get the rest."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    half = max(limit // 2, 1)
    head, tail = data[:half], data[-half:]
    if (end := head.rfind(b"\n")) > half // 2:
        head = head[:end]
    if 0 <= (start := tail.find(b"\n")) < half // 2:
        tail = tail[start + 1 :]
    if earlier := _SANDBOX_CUT.search(data, len(head)):
        note = f"cut; {earlier[1].decode(errors='replace')}, which a cell can read"
    else:
        note = f"{len(data) - len(head) - len(tail):,} bytes cut{advice and '; '}{advice}"
    return f"{head.decode(errors='ignore')}\n[... {note} ...]\n{tail.decode(errors='ignore')}"


def pages(text: str, limit: int) -> list[str]:
    """Split into parts of at most `limit` bytes, at the ends of lines where they are near."""
    data, start, parts = text.encode(errors="replace"), 0, []
    while len(data) - start > limit:
        end = data.rfind(b"\n", start + limit // 2, start + limit) + 1 or start + limit
        while data[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        parts.append(data[start:end].decode())
        start = end
    return [*parts, data[start:].decode()]


def share(texts: Sequence[str], limit: int, advice: str) -> list[str]:
    """Fit texts into `limit` together. Short ones stay whole, and long ones share what is left."""
    fitted = list(texts)
    by_size = sorted(range(len(texts)), key=lambda position: size(texts[position]))
    for done, position in enumerate(by_size):
        fitted[position] = cut(texts[position], max(limit, 0) // (len(texts) - done), advice)
        limit -= size(fitted[position])
    return fitted


def listed(names: Sequence[str], limit: int) -> str:
    """Join as many names as fit in `limit` bytes, and count the others."""
    shown = []
    for name in names:
        if (limit := limit - size(name) - 2) < 0:
            break
        shown.append(name if name.isprintable() else repr(name))
    if len(shown) < len(names):
        return f"{', '.join(shown)}{' and ' if shown else ''}{len(names) - len(shown):,} more"
    return ", ".join(shown)
