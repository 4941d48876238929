import pytest

from fumehood import Skill, SkillRegistry
from fumehood.packs.catalogue import Catalogue
from fumehood.packs.catalogue.mentions import unknown_mentions
from fumehood_chemistry import registry, server


@pytest.fixture
def faults(tmp_path):
    def check(text):
        (tmp_path / "flow.md").write_text(text)
        guide = Skill("g", "A guide.", path=tmp_path / "SKILL.md", files=("flow.md",))
        return list(unknown_mentions(Catalogue(registry, [guide], SkillRegistry())))

    return check


def test_the_chemistry_guides_raise_no_alarm():
    assert list(unknown_mentions(Catalogue(registry, server.skills, SkillRegistry()))) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("```python\r\n%time 1\r\ndock('C')\r\n```", "flow.md:3: there is no tool dock"),
        ("Use `parse_molecules`.", "Did you mean parse_molecule"),
        ("Use `dock_ligand(smiles)`.", "no tool dock_ligand"),
        ("| tool | why |\n|---|---|\n| `dock` | `pose` |", "flow.md:3: there is no tool dock"),
        ("It gives chemistry.docked.", "no state chemistry.docked."),
        ("```python\nassert 'chemistry.docked'\n```", "no state chemistry.docked"),
    ],
)
def test_an_unknown_name_in_a_workflow_file_is_reported(faults, text, words):
    (fault,) = faults(text)
    assert words in fault


def test_files_libraries_and_the_guides_own_names_are_not_tools(faults):
    code = "from math import sqrt\ndef my_own(f): f(sqrt(len('')))\ndisplay(table.to_csv())"
    prose = "See chemistry.md, `my_own(f)`, `to_csv()`, `num_rows` and chemistry.molecule_parsed."
    assert faults(f"{prose}\n```python\n{code}\n```\n```r\nlibrary(x)\n```") == []
