import decimal
import typing

import pytest

from fumehood.packs.tools.signature import written_signature

Kind = typing.Literal["morgan", "a.b"]
NAMES = {"Kind": Kind, "typing": typing, "decimal": decimal, "Tree": list["Tree"]}  # noqa: F821


@pytest.mark.parametrize(
    ("hint", "text"),
    [
        ("Kind | None", "Literal['morgan', 'a.b'] | None"),
        (Kind | None, "Literal['morgan', 'a.b'] | None"),
        ("dict[str, typing.Any]", "dict[str, Any]"),
        (dict[str, typing.Any], "dict[str, Any]"),
        (tuple[decimal.Decimal, ...], "tuple[Decimal, ...]"),
        ("typing.Literal['Kind']", "Literal['Kind']"),
        ("typing.Annotated['Kind', Field(gt=0)]", "Literal['morgan', 'a.b']"),
        ("tuple[pd.DataFrame, Kind]", "tuple[pd.DataFrame, Literal['morgan', 'a.b']]"),
        ("Tree", "list[Tree]"),
        ("a list of jars", "a list of jars"),
    ],
)
def test_a_hint_is_spelled_out_as_far_as_it_resolves(hint, text):
    def tool(value): ...

    tool.__annotations__ = {"value": hint, "return": hint}
    assert written_signature(tool, NAMES) == f"(value: {text}) -> {text}"
