from itertools import combinations
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from fumehood import StateTransition
from fumehood.packs.graph import mermaid, svg

STEPS = [
    StateTransition(produces={"loaded"}).step("load"),
    StateTransition(requires={"loaded"}, produces={"solved"}).step("solve"),
    StateTransition(requires={"loaded"}, invalidates={"solved"}).step("change"),
]
ODD = '"]) <script>&`_a_`\x00\n'


def groups(picture, wanted):
    found = ElementTree.fromstring(picture)
    return [each for each in found if wanted in each.get("class", "").split()]


def test_mermaid_has_a_line_for_each_node_and_edge():
    assert mermaid(STEPS[:2]).split("\n    ") == [
        "flowchart LR",
        'n0["load"]',
        'n1(["loaded"])',
        'n2["solve"]',
        'n3(["solved"])',
        "n0 --> n1",
        "n1 --> n2",
        "n2 --> n3\n",
    ]
    assert "n4 -. invalidates .-> n3" in mermaid(STEPS)


def test_the_picture_marks_held_states_and_has_no_style():
    picture = svg(STEPS, held=["loaded", "solve"])
    assert [each.get("data-state") for each in groups(picture, "held")] == ["loaded"]
    assert [len(groups(picture, each)) for each in ("step", "state", "edge")] == [3, 2, 5]
    assert "style" not in picture


def test_names_stay_text():
    steps = [StateTransition(produces={ODD}).step("make")]
    (state,) = groups(svg(steps), "state")
    assert state[1].text == ODD[:-2] + "\ufffd\ufffd"
    label = mermaid(steps).splitlines()[2].removeprefix('    n1(["').removesuffix('"])')
    assert not set(label) & set('"<>&`[]_')


@given(st.lists(st.tuples(*[st.sets(st.sampled_from("abcdef"), max_size=3)] * 3), max_size=9))
def test_nodes_stay_apart_and_inside_the_picture(transitions):
    picture = svg(StateTransition(*each).step(f"t{i}") for i, each in enumerate(transitions))
    root = ElementTree.fromstring(picture)
    boxes = [
        [float(group[0].get(key)) for key in ("x", "y", "width", "height")]
        for group in groups(picture, "step") + groups(picture, "state")
    ]
    for x, y, width, height in boxes:
        assert 0 < x < x + width < float(root.get("width"))
        assert 0 < y < y + height < float(root.get("height"))
    for one, other in combinations(boxes, 2):
        assert one[0] != other[0] or abs(one[1] - other[1]) > one[3]
