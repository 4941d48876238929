"""Ctrl-C ends the command quietly, wherever it lands. Each test has the command signal itself."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMANDS = {
    "script": [Path(sys.executable).with_name("fumehood")],
    "module": [sys.executable, "-m", "fumehood"],
}
ON_IMPORT = """
import os, sys

def ctrl_c():
    os.kill(os.getpid(), 2)

class Finalized:
    def __del__(self):
        ctrl_c()

def wrapped():
    try:
        ctrl_c()
    except BaseException as error:
        raise ImportError("initialization failed") from error

class Hook:
    def find_spec(self, name, path, target=None):
        if "fumehood" in sys.modules and name == {module!r}:
            sys.meta_path.remove(self)
            {action}

sys.meta_path.insert(0, Hook())
"""
AT_EXIT = "import atexit, os\natexit.register(lambda: os.kill(os.getpid(), 2))"


@pytest.fixture(params=COMMANDS)
def run(request, tmp_path):
    def run(startup, *arguments, **options):
        (tmp_path / "sitecustomize.py").write_text(startup)
        return subprocess.run(
            [*COMMANDS[request.param], *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            **options,
        )

    return run


@pytest.mark.parametrize(
    ("module", "action"),
    [
        ("signal", "ctrl_c()"),
        ("fumehood.cli", "ctrl_c()"),
        ("pydantic", "Finalized()"),
        ("pydantic_core", "wrapped()"),
        ("lab", "wrapped()"),
    ],
)
def test_ctrl_c_during_an_import_is_quiet(run, tmp_path, module, action):
    (tmp_path / "lab.py").touch()
    done = run(ON_IMPORT.format(module=module, action=action), "run", "lab:server", "-c", "1")
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


def test_ctrl_c_during_the_exit_is_quiet(run, needs_bubblewrap):
    done = run(AT_EXIT, "run", "-c", "6 * 7", "--backend", "bubblewrap")
    assert (done.returncode, done.stdout) == (130, "42\n")
    assert "KeyboardInterrupt" not in done.stderr


def test_a_background_job_still_ignores_ctrl_c(run):
    startup = ON_IMPORT.format(module="fumehood.cli", action="ctrl_c()")
    done = run(startup, "--help", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    assert (done.returncode, done.stderr) == (0, "")
    assert "Usage: fumehood" in done.stdout
