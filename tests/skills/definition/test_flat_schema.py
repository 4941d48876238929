from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from fumehood_skills.definition.flat_schema import FlatSchema

names = st.sampled_from("ab")
types = st.sampled_from(["string", "integer", "number", "boolean", "null", "array", ["null"]])
rules = st.sampled_from([{}, {}, {"title": "A"}, {"minimum": 1}, {"enum": [1]}, {"maxLength": 0}])
properties = st.booleans() | st.builds(lambda kind, more: {"type": kind, **more}, types, rules)
schemas = st.builds(
    lambda usual, more: usual | more,
    st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(names, properties)},
        optional={"required": st.lists(names, unique=True), "additionalProperties": st.booleans()},
    ),
    st.sampled_from([{}, {}, {"minProperties": 1}, {"not": {}}, {"type": "array"}]),
)
values = st.sampled_from(["", "x", 0, 1, 0.5, True, None, []])


@settings(max_examples=500)
@given(schemas, st.lists(st.dictionaries(names, values), min_size=8, max_size=8))
def test_what_it_accepts_is_valid(schema, calls):
    for params in filter(FlatSchema(schema).surely_accepts, calls):
        Draft202012Validator(schema).validate(params)


def test_the_usual_call_is_accepted():
    properties = {"text": {"type": "string", "description": "Any."}, "n": {"type": "number"}}
    flat = FlatSchema({"type": "object", "properties": properties, "required": ["text"]})
    assert flat.surely_accepts({"text": "x", "n": 1})
    assert not flat.surely_accepts({"n": 1})
    assert not flat.surely_accepts({"text": "x", "n": True})
