import importlib
import json
import subprocess
import sys
import textwrap

import pytest

CALL_TOOLS = """
import importlib, json, sys
sys.path.insert(0, sys.argv[1])
tools = {
    tool["name"]: getattr(importlib.import_module(tool["module"]), tool["function"])
    for tool in json.loads(sys.argv[2])
}
print(json.dumps(eval(sys.argv[3], tools)))
"""


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        (folder / name).write_bytes(data)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files into a folder on the host's import path, and forget their modules afterwards."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def write(files):
        write_files(folder, files)
        importlib.invalidate_caches()
        return folder

    yield write
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__spec__", "")):
            del sys.modules[name]


@pytest.fixture
def evaluate(tmp_path_factory):
    """Evaluate an expression in a Python that has the shipment and the standard library alone."""

    def run(shipment, expression):
        folder = tmp_path_factory.mktemp("guest")
        write_files(folder, shipment.files)
        arguments = [str(folder), json.dumps(shipment.tools), expression]
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", CALL_TOOLS, *arguments],
            capture_output=True,
            text=True,
            cwd=folder,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run
