import os
import subprocess
import sys
from pathlib import Path

import pytest

from ..conftest import unavailable

ROOT = Path(__file__).parents[2]
RELEASES = [pin.stem for pin in sorted(Path(__file__).parent.glob("*.json"))]


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    """Installs a released commit. Gives the variables under which Python imports it, not ours."""
    folder = tmp_path_factory.mktemp("release")
    source, target = folder / "source.tar", folder / "packages"
    export = ["git", "archive", "--prefix=fumehood/", "-o", source, request.param]
    if subprocess.run(export, cwd=ROOT, capture_output=True).returncode:
        unavailable(f"This clone lacks the commit {request.param}. Run: git fetch --unshallow")
    install = ["pip", "install", "--quiet", "--no-deps", "--target", target, source]
    subprocess.run([sys.executable, "-m", *install], check=True)

    variables = {"PYTHONPATH": str(target)}
    where = [sys.executable, "-c", "import fumehood; print(fumehood.__file__)"]
    assert subprocess.check_output(where, env=os.environ | variables, text=True).startswith(
        str(target)
    )
    return variables
