import pytest

from fumehood_skills import ConfigError, SkillRegistry, SkillWarning

CLASS = """
from fumehood_skills import AbstractSkill, SkillDefinition
class Held(AbstractSkill):
    definition = SkillDefinition("held", "Holds.")
    async def execute(self): ...
"""


def source(name):
    return f"from fumehood_skills import skill\n@skill\ndef {name}(): ...\n"


def discover(folder, files, registry=None):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return (registry or SkillRegistry()).discover(folder)


def test_files_packages_and_classes_load_once_each(tmp_path):
    files = {
        "a.py": "from .json import one",
        "held.py": CLASS,
        "json.py": source("one"),
        "pack/__init__.py": "from .inner import two",
        "pack/inner.py": source("two") + source("unexported"),
        "test_a.py": "1 / 0",
    }
    assert discover(tmp_path, files) == ["one", "held", "two"]


@pytest.mark.parametrize("line", ["def (", "1 / 0", "import no_such_module", "raise SystemExit"])
def test_a_broken_file_is_reported_by_line_and_the_rest_load(tmp_path, line):
    with pytest.warns(SkillWarning, match=r"bad\.py:2: "):
        assert discover(tmp_path, {"bad.py": f"\n{line}", "good.py": source("one")}) == ["one"]


def test_a_duplicate_names_both_files_and_adds_nothing(tmp_path):
    registry = SkillRegistry()
    with pytest.raises(ConfigError, match=r"a\.py:2.*b\.py:2"):
        discover(tmp_path, {"a.py": source("one"), "b.py": source("one")}, registry)
    assert registry.list_skills() == []


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(ConfigError, match="There is no"):
        SkillRegistry().discover(tmp_path / "absent")
