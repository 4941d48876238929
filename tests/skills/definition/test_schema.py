from __future__ import annotations

import dataclasses
import datetime
import enum
import functools
import json
import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, ConfigDict, Field

from fumehood_skills import ConfigError, SkillValidationError
from fumehood_skills.definition.schema import describe

if TYPE_CHECKING:
    import pandas as pd

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NULL = {"type": "null"}


class Live:
    """An object with no JSON form."""


class Phase(enum.Enum):
    SOLID = "solid"
    LIQUID = "liquid"


class Vial(BaseModel):
    title: str
    phase: Phase = Phase.SOLID


class Rack(BaseModel):
    vials: list[Vial]


class Step(BaseModel):
    then: list[Step] = []


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


class Holder(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    label: str
    held: Live | None = None


class Reading(TypedDict):
    mass: int
    note: NotRequired[str]
    table: pd.DataFrame


class Tree(TypedDict):
    children: list[Tree]


@dataclasses.dataclass
class Point:
    x: int


def taking(hint):
    """Describe a function of `x`. This module never imports `Annotated` or `Sequence`."""

    def function(x): ...

    function.__annotations__ = {"x": hint}
    return describe(function)


def property_of(hint):
    return taking(hint).parameters_schema["properties"]["x"]


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        ("int", INTEGER),
        ("str | None", {"anyOf": [STRING, NULL]}),
        ("Literal['a', 'b']", {**STRING, "enum": ["a", "b"]}),
        ("Phase", {**STRING, "enum": ["solid", "liquid"]}),
        ("Annotated[int, Field(ge=1)]", {**INTEGER, "minimum": 1}),
        ("Annotated[int, 'How many.']", {**INTEGER, "description": "How many."}),
        ("Sequence[str]", {"type": "array", "items": STRING}),
        (list["int"], {"type": "array", "items": INTEGER}),
    ],
)
def test_a_hint_becomes_its_schema(hint, expected):
    assert property_of(hint) == expected


@pytest.mark.parametrize(
    "hint",
    [Live, "Live | None", "pd.DataFrame", "pd.Series[str] | None", Callable[[int], int], "a b"],
)
def test_a_hint_with_no_json_form_is_unconstrained(hint):
    live = Live()
    assert property_of(hint) == {}
    assert taking(hint).coerce({"x": live}) == {"x": live}


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        ("str | Live", STRING),
        ("pd.DataFrame | str | None", {"anyOf": [STRING, NULL]}),
        ("Iterable[str | pd.Series]", {"type": "array", "items": STRING}),
        ("list[Live]", {"type": "array", "items": {}}),
        ("Annotated[Live, 'A live one.']", {"description": "A live one."}),
    ],
)
def test_the_json_parts_of_a_mixed_hint_are_kept(hint, expected):
    assert property_of(hint) == expected


def test_nested_models_are_inlined_and_the_function_receives_the_model():
    schema = taking("Rack")
    assert "$ref" not in json.dumps(schema.parameters_schema)
    assert list(property_of("Rack")["properties"]["vials"]["items"]["properties"]) == [
        "title",
        "phase",
    ]
    kwargs = schema.coerce({"x": {"vials": [{"title": "A", "phase": "liquid"}]}})
    assert kwargs == {"x": Rack(vials=[Vial(title="A", phase=Phase.LIQUID)])}


def test_a_recursive_model_keeps_a_reference_that_resolves():
    validator = Draft202012Validator(taking("Step").parameters_schema)
    assert validator.is_valid({"x": {"then": [{"then": [{"then": []}]}]}})
    assert not validator.is_valid({"x": {"then": [{"then": [{"then": 3}]}]}})


def test_a_tagged_union_points_at_no_missing_definition():
    assert "$defs" not in json.dumps(
        property_of("Annotated[Cat | Dog, Field(discriminator='kind')]")
    )


def test_a_model_with_a_live_field_is_still_a_model():
    assert property_of("Holder")["properties"]["label"] == STRING
    assert taking("list[Holder]").coerce({"x": [{"label": "a"}]}) == {"x": [Holder(label="a")]}


def test_a_typed_dict_from_the_standard_library_is_read():
    assert property_of("Reading") == {
        "type": "object",
        "properties": {"mass": INTEGER, "note": STRING, "table": {}},
        "required": ["mass", "table"],
    }
    assert property_of("Tree")["properties"]["children"]["type"] == "array"


@pytest.mark.parametrize(
    ("hint", "sent", "received"),
    [
        (Phase, "solid", Phase.SOLID),
        (Point, {"x": 1}, Point(1)),
        (datetime.date, "2024-02-01", datetime.date(2024, 2, 1)),
        (tuple[int, ...], [1, 2], (1, 2)),
        (Iterable[int], [1, 2], [1, 2]),
    ],
)
def test_json_is_coerced_to_the_hinted_type(hint, sent, received):
    assert taking(hint).coerce({"x": sent}) == {"x": received}


def test_parameters_may_be_named_like_schema_keywords():
    def file(title: str, type: str, name: str, _properties: str, model_config: str): ...

    names = ["title", "type", "name", "_properties", "model_config"]
    assert describe(file).parameters_schema == {
        "type": "object",
        "properties": dict.fromkeys(names, STRING),
        "required": names,
        "additionalProperties": False,
    }


def test_only_defaults_with_a_json_form_are_shown():
    def run(a=Phase.SOLID, b=math.inf, c=Live(), d={"title": "kept"}, e: int = None): ...  # noqa: B006, B008, RUF013

    assert describe(run).parameters_schema["properties"] == {
        "a": {"default": "solid"},
        "b": {},
        "c": {},
        "d": {"default": {"title": "kept"}},
        "e": {"anyOf": [INTEGER, NULL], "default": None},
    }


def test_a_field_given_as_the_default_is_understood():
    def run(a: int = Field(3, ge=1), b: str = Field(description="Needed.")): ...

    schema = describe(run)
    assert schema.parameters_schema["properties"]["a"] == {**INTEGER, "minimum": 1, "default": 3}
    assert schema.parameters_schema["required"] == ["b"]
    assert schema.coerce({"b": ""}) == {"a": 3, "b": ""}


@pytest.mark.parametrize(
    "sections",
    [
        "Args:\n    x: The\n        mass.\n\nReturns:\n    Grams.",
        "Parameters\n----------\nx : int\n    The mass.\n\nReturns\n-------\nint\n    Grams.",
        ":param x: The mass.\n:returns: Grams.",
    ],
)
def test_descriptions_come_from_the_docstring(sections):
    def weigh(x: int) -> int: ...

    weigh.__doc__ = f"Weigh it.\n\nTare first.\n\n{sections}"
    schema = describe(weigh)
    assert schema.description == "Weigh it.\n\nTare first."
    assert schema.parameters_schema["properties"]["x"]["description"] == "The mass."
    assert schema.returns_schema == {**INTEGER, "description": "Grams."}


def test_a_return_that_is_unhinted_or_live_has_no_schema():
    def live() -> pd.DataFrame: ...

    assert describe(live).returns_schema is None
    assert describe(lambda: 1).returns_schema is None


def test_wrapped_and_partial_functions_are_read_through():
    @functools.cache
    def melt(phase: Phase, rate: int):
        """Melt it."""

    schema = describe(functools.partial(melt, rate=2))
    assert (schema.name, schema.description) == ("melt", "Melt it.")
    assert schema.coerce({"phase": "solid"}) == {"phase": Phase.SOLID}


def test_extra_keywords_are_accepted_only_by_a_function_that_takes_them():
    def run(*args, **phases: Phase): ...

    assert describe(run).parameters_schema["additionalProperties"]["enum"] == ["solid", "liquid"]
    assert describe(run).coerce({"a": "solid"}) == {"a": Phase.SOLID}


def test_coercion_reports_the_path_of_every_fault():
    def run(rack: Rack, count: int): ...

    with pytest.raises(SkillValidationError) as caught:
        describe(run).coerce({"rack": {"vials": [{}]}, "cuont": 1})
    assert [f.path for f in caught.value.faults] == ["rack.vials[0].title", "cuont", "count"]


def test_something_without_a_signature_is_refused_with_the_fix():
    with pytest.raises(ConfigError, match="Wrap it"):
        describe(3)


HINTS = st.recursive(
    st.sampled_from(
        ["int", "str", "Live", "pd.DataFrame", "Rack", "Step", "Phase", "Reading", "Holder"]
    ),
    lambda inner: st.one_of(
        st.builds("{} | {}".format, inner, inner),
        st.builds("dict[str, {} | None]".format, inner),
        st.builds("tuple[{}, ...]".format, inner),
        st.builds("Sequence[{}]".format, inner),
        st.builds("Annotated[{}, 'Note.']".format, inner),
    ),
    max_leaves=5,
)


@given(HINTS)
def test_any_nesting_of_hints_gives_a_valid_schema_with_no_dangling_reference(hint):
    schema = taking(hint).parameters_schema
    Draft202012Validator.check_schema(schema)
    for reference in json.dumps(schema).split('"#/$defs/')[1:]:
        assert reference.split('"')[0] in schema["$defs"]
