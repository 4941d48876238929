import sys

import pytest

from fumehood import CodeExecutionServer, ConfigError
from fumehood.packs.loading import load_pack

SERVER = "from fumehood import *\n{} = CodeExecutionServer(ServerConfig(name='found'))\n"
PROJECT = '[project.entry-points."fumehood.packs"]\nlab = "lab_pack:app"\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    yield write
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("pack", "files"),
    [
        ("my pack.py", {"my pack.py": SERVER.format("anything")}),
        ("json.py", {"json.py": SERVER.format("server")}),
        ("a/p.py", {"a/p.py": "import near\n" + SERVER.format("server"), "a/near.py": ""}),
        ("lab/", {"lab/__init__.py": "from . import t\n" + SERVER.format("s"), "lab/t.py": ""}),
        (
            "lab/app.py",
            {"lab/__init__.py": "", "lab/app.py": "from . import *\n" + SERVER.format("s")},
        ),
        ("lab", {"lab/pack.py": SERVER.format("server")}),
        (".", {"pyproject.toml": PROJECT, "src/lab_pack/__init__.py": SERVER.format("app")}),
        ("two:b", {"two.py": SERVER.format("b") + "a = CodeExecutionServer()"}),
        ("two.py:b", {"two.py": SERVER.format("b") + "a = CodeExecutionServer()"}),
    ],
)
def test_a_pack_is_found_in_each_form(write, pack, files):
    write(files)
    assert load_pack(pack, CodeExecutionServer).config.name == "found"


def test_an_installed_pack_is_found_by_name():
    assert "parse_molecule" in load_pack("chemistry", CodeExecutionServer).tool_registry


def test_a_broken_pack_is_shown_by_its_own_lines(write):
    write({"broken.py": "x = 1\nimport not_installed\n"})
    with pytest.raises(ConfigError, match=r'broken\.py", line 2') as caught:
        load_pack("broken.py", CodeExecutionServer)
    assert caught.value.message.count("File ") == 1


def test_a_file_with_no_server_says_what_to_add(write):
    write({"empty.py": ""})
    with pytest.raises(ConfigError, match="Add `server = CodeExecutionServer"):
        load_pack("empty.py", CodeExecutionServer)
