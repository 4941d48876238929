"""Truncates long output to its head and tail, and saves the whole of it to a file."""

from __future__ import annotations

import contextlib
import os

from .paths import OUTPUT


class TruncatingBuffer:
    """Holds about `limit` bytes, however many are added. `label` names the overflow file."""

    def __init__(self, limit: int, label: str) -> None:
        self._limit = limit
        self._label = label
        self._head = bytearray()
        self._tail = b""
        self._total = 0
        self._file: _OverflowFile | None = None

    @property
    def truncated(self) -> bool:
        return self._total > self._limit

    def add(self, data: bytes) -> None:
        self._total += len(data)
        if not self.truncated:
            self._head += data
            return
        half = self._limit // 2
        if self._file is None:
            self._file = _OverflowFile(self._label)
            self._file.add(bytes(self._head))
            self._tail = bytes(self._head)
            self._head = (self._head + data[:half])[:half]
        self._file.add(data)
        self._tail = (data if len(data) >= half else self._tail + data)[-half:]

    def finish(self) -> str:
        if self._file is None:
            return self._head.decode("utf-8", "replace")
        head, tail = bytes(self._head), self._tail
        # Cut at line ends, unless that would lose most of what is kept.
        if (end := head.rfind(b"\n")) > len(head) // 2:
            head = head[:end]
        if 0 <= (start := tail.find(b"\n")) < len(tail) // 2:
            tail = tail[start + 1 :]
        cut = self._total - len(head) - len(tail)
        note = f"\n[... {cut:,} bytes cut; {self._file.finish(self._total)} ...]\n"
        return head.decode("utf-8", "replace") + note + tail.decode("utf-8", "replace")


def truncate(text: str, limit: int, label: str) -> tuple[str, bool]:
    """Return `text` within about `limit` bytes, and whether it was cut."""
    capture = TruncatingBuffer(limit, label)
    step = 1 << 20
    for start in range(0, len(text), step):
        capture.add(text[start : start + step].encode("utf-8", "backslashreplace"))
    return capture.finish(), capture.truncated


class _OverflowFile:
    """A file in the output folder. Older ones give way, so that the newest three always fit."""

    def __init__(self, label: str) -> None:
        self._path = f"{OUTPUT}/{label}-{os.urandom(3).hex()}.txt"
        self._fd = -1
        self._room = self._written = 0
        with contextlib.suppress(OSError):  # The note then says that nothing was kept.
            os.makedirs(OUTPUT, exist_ok=True)
            space = os.statvfs(OUTPUT)
            self._room = space.f_blocks * space.f_frsize // 3
            for entry in sorted(os.scandir(OUTPUT), key=lambda entry: entry.stat().st_mtime_ns):
                if os.statvfs(OUTPUT).f_bavail * space.f_frsize >= self._room:
                    break
                os.unlink(entry.path)
            self._fd = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)

    def add(self, data: bytes) -> None:
        if self._fd >= 0 and self._written < self._room:
            try:
                self._written += os.write(self._fd, data[: self._room - self._written])
            except OSError:
                self._room = 0

    def finish(self, total: int) -> str:
        if self._fd < 0:
            return "there was no room to keep them"
        os.close(self._fd)
        if self._written < total:
            return f"the first {self._written:,} of {total:,} bytes are in {self._path}"
        return f"all {total:,} bytes are in {self._path}"
