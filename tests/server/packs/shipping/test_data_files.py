import pytest

from fumehood.models import ToolDefinition
from fumehood.packs.shipping.data_files import MAX_DATA_BYTES
from fumehood.packs.shipping.shipment import ship_tools
from fumehood.packs.tools import ToolRegistry
from fumehood_skills import ConfigError

FILES = ["masses.csv", "keys.json", ".env", "data/a.csv", "data/b.txt", "data/.key", "data/c.py"]


def ship(project, expression, module="kit.tools"):
    folder = "kit/" if "." in module else ""
    project({f"{folder}{name}": name for name in FILES} | {"kit/__init__.py": ""})
    source = f"""
        '''Not keys.json'''
        import os
        from importlib.resources import files
        from pathlib import Path
        HERE = Path(__file__).parent
        FOLDER = "data"
        def read(name="a"):
            "keys.json"
            return {expression}
    """
    project({f"{folder}tools.py": source})
    registry = ToolRegistry()
    registry.register_tool(ToolDefinition("read", "", module))
    return ship_tools(registry)


def data_in(shipment):
    return {name.removeprefix("kit/") for name in shipment.files if not name.endswith(".py")}


@pytest.mark.parametrize(
    ("expression", "shipped"),
    [
        ("HERE / 'masses.csv'", {"masses.csv"}),
        ("load('masses.csv')", {"masses.csv"}),
        ("HERE / 'data' / 'a.csv'", {"data/a.csv"}),
        ("os.path.join(HERE, 'data', 'a.csv')", {"data/a.csv"}),
        ("files('kit').joinpath('data/b.txt')", {"data/b.txt"}),
        ("f'{HERE}/data/{name}.csv'", {"data/a.csv"}),
        ("(HERE / 'data').glob('*.csv')", {"data/a.csv"}),
        ("HERE / FOLDER / name", {"data/a.csv", "data/b.txt"}),
        ("HERE / 'data'", {"data/a.csv", "data/b.txt"}),
        ("{'data': 1}", set()),
        ("HERE / f'{name}.json'", set()),
        ("HERE / '.env', HERE / '.', HERE / '..' / 'kit', '/', ''", set()),
        (r"'x' * 2, 'a\0b', '" + "x" * 5000 + "'", set()),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else str(sorted(value)),
)
def test_a_data_file_is_shipped_only_when_the_source_names_it(project, expression, shipped):
    shipment = ship(project, expression)
    assert data_in(shipment) == shipped
    assert "kit/data/c.py" not in shipment.files


def test_a_tool_reads_its_data_in_the_sandbox(project, evaluate):
    shipment = ship(project, "(files(__package__) / 'data' / 'a.csv').read_text()")
    assert evaluate(shipment, "read()") == "data/a.csv"


def test_nothing_outside_the_package_is_shipped(project):
    folder = project({"outside.txt": "private", "kit/data/a.csv": ""})
    (folder / "kit/data/link.csv").symlink_to(folder / "outside.txt")
    shipment = ship(project, "HERE / '../outside.txt', HERE / 'data' / f'{name}.csv'")
    assert data_in(shipment) == {"data/a.csv"}


def test_the_folder_of_a_single_file_pack_gives_no_data(project):
    assert data_in(ship(project, "HERE / 'masses.csv'", module="tools")) == set()


def test_data_past_the_cap_is_refused_by_name(project):
    project({"kit/big.bin": bytes(MAX_DATA_BYTES + 1)})
    with pytest.raises(ConfigError, match=r"at most 16 MiB.*big\.bin"):
        ship(project, "HERE / 'big.bin'")
