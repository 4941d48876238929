"""The notebook magics that people use most."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from ..common import session_venv
from ..common.paths import WORKSPACE
from .bash import BashShell, shell_path
from .display import display
from .ipython_display import HTML, Markdown


class UsageError(Exception):
    """A magic that does not exist here, or is used wrongly."""


class Magics:
    """`%name` is the method `line_name`, and `%%name` is `cell_name`."""

    def __init__(
        self,
        namespace: dict[str, Any],
        local: dict[str, Any],
        run: Callable[[str, str, dict[str, Any] | None], object],
        shell: BashShell,
    ) -> None:
        """`run` takes source, a file name and local variables, and returns the last value."""
        self._namespace = namespace
        self._local = local
        self._run = run
        self._shell = shell

    def call(self, name: str, line: str, body: str | None) -> object:
        kind, mark = ("line_", "%") if body is None else ("cell_", "%%")
        if name in ("ls", "cat", "mkdir", "rm", "cp", "mv") and body is None:
            name, line = "system", f"{name} {line}"
        method = getattr(self, kind + name, None)
        if method is None:
            known = ", ".join(mark + each[5:] for each in dir(self) if each.startswith(kind))
            raise UsageError(
                f"{mark}{name} is not supported. Write plain Python, or use one of: {known}."
            )
        return method(line) if body is None else method(line, body)

    def _expand(self, line: str) -> str:
        """Fill in `{expression}` and `$name`. What is not Python is left for the shell."""

        def fill(match: re.Match[str]) -> str:
            try:
                return str(eval(match[1] or match[2], self._namespace, self._local))
            except Exception:
                return match[0]

        return re.sub(r"(?<!\$)\{([A-Za-z_][^{}]*)\}|\$([A-Za-z_]\w*)", fill, line)

    def line_system(self, line: str) -> None:
        sys.stdout.flush()
        self._namespace["_exit_code"] = subprocess.call([shell_path(), "-c", self._expand(line)])

    def line_sx(self, line: str) -> list[str]:
        argv = [shell_path(), "-c", self._expand(line)]
        done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.stdout.decode("utf-8", "replace").splitlines()

    def line_time(self, line: str) -> object:
        wall, cpu = time.perf_counter(), time.process_time()
        try:
            return self._run(line, "<timed>", self._local)
        finally:
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            print(f"CPU time: {_duration(cpu)}\nWall time: {_duration(wall)}")

    def cell_time(self, line: str, body: str) -> object:
        return self.line_time(body)

    def line_timeit(self, line: str) -> None:
        self.cell_timeit(line, None)

    def cell_timeit(self, line: str, body: str | None) -> None:
        options = {"n": 0, "r": 5}
        while match := re.match(r"-([nr])\s*(\d+)\s*", line):
            options[match[1]], line = int(match[2]), line[match.end() :]
        statement, setup = (line, "") if body is None else (body, line)
        timer = timeit.Timer(statement, setup, globals={**self._namespace, **self._local})
        loops = options["n"] or timer.autorange()[0]
        best = min(timer.repeat(options["r"], loops)) / loops
        print(f"{_duration(best)} per loop (best of {options['r']} runs, {loops:,} loops each)")

    def line_matplotlib(self, line: str) -> None:
        """Figures are always shown inline."""

    def line_config(self, line: str) -> None:
        if not line.startswith("InlineBackend"):
            raise UsageError("%config is not supported. Configure the library itself.")

    def line_pip(self, line: str) -> None:
        arguments = shlex.split(self._expand(line))
        if "install" in arguments[:1] and sys.executable != session_venv.PYTHON:
            raise UsageError(
                "This sandbox has no network, so nothing can be installed. "
                "The operator adds packages to the server's requirements."
            )
        sys.stdout.flush()
        if status := subprocess.call([sys.executable, "-m", "pip", *arguments]):
            raise UsageError(f"pip failed with exit status {status}. Its output has the cause.")
        session_venv.refresh()

    def line_cd(self, line: str) -> None:
        os.chdir(os.path.expanduser("".join(shlex.split(self._expand(line))) or WORKSPACE))
        print(os.getcwd())

    def line_pwd(self, line: str) -> str:
        return os.getcwd()

    def line_env(self, line: str) -> object:
        if not line:
            return dict(os.environ)
        name, *value = re.split(r"\s*=\s*|\s+", self._expand(line), maxsplit=1)
        if not value:
            return os.environ[name]
        os.environ[name] = value[0]
        return None

    def _variables(self) -> dict[str, object]:
        return {
            name: value
            for name, value in sorted(self._namespace.items())
            if not name.startswith("_") and not hasattr(value, "__fumehood_tool__")
        }

    def line_who(self, line: str) -> None:
        print(*self._variables())

    def line_whos(self, line: str) -> None:
        for name, value in self._variables().items():
            shown = value.__name__ if isinstance(value, ModuleType) else repr(value)
            print(f"{name}\t{type(value).__name__}\t{' '.join(shown[:60].split())}")

    def line_reset(self, line: str) -> None:
        for name in self._variables():
            del self._namespace[name]
        self._namespace.pop("_", None)

    def line_run(self, line: str) -> None:
        argv = shlex.split(self._expand(line))
        if not argv:
            raise UsageError("%run needs the name of a Python file.")
        with open(argv[0], "rb") as file:
            code = compile(file.read(), argv[0], "exec", dont_inherit=True)
        before, sys.argv = sys.argv, argv
        self._namespace["__file__"] = argv[0]
        try:
            exec(code, self._namespace)
        finally:
            sys.argv = before
            self._namespace.pop("__file__", None)

    def cell_bash(self, line: str, body: str) -> None:
        self._shell.run_cell(body)

    cell_sh = cell_bash

    def cell_writefile(self, line: str, body: str) -> None:
        words = shlex.split(self._expand(line))
        paths = [word for word in words if word not in ("-a", "--append")]
        if len(paths) != 1:
            raise UsageError("%%writefile needs the name of one file.")
        with open(paths[0], "w" if paths == words else "a", encoding="utf-8") as file:
            file.write(body if body.endswith("\n") else body + "\n")
        print(f"Wrote {paths[0]}")

    def cell_capture(self, line: str, body: str) -> None:
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            self._run(body, "<captured>", None)
        if line.isidentifier():
            self._namespace[line] = SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())

    def cell_html(self, line: str, body: str) -> None:
        display(HTML(body))

    def cell_markdown(self, line: str, body: str) -> None:
        display(Markdown(body))


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"
