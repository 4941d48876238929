import pytest
from mcp.types import ElicitResult

from fumehood import skill

from ...conftest import make_server
from .conftest import NEW, Answer, connect

YES = ElicitResult(action="accept", content={})
discarded = []


@skill(requires_confirmation=True)
def discard(jar: str, confirmed: bool = False) -> str:
    """Throw a jar away."""
    discarded.append(jar)
    return "gone"


@skill(requires_confirmation=True, produces={"lab.approved"})
def approve() -> str:
    """Approve the order."""
    return "approved"


@skill(requires={"lab.approved"})
def order() -> str:
    """Place the order."""
    return "ordered"


@pytest.fixture(scope="module")
async def server(needs_bubblewrap):
    async with make_server("bubblewrap", None, [discard, approve, order], name="lab", port=0) as up:
        yield up


@pytest.fixture(autouse=True)
def nothing_discarded():
    discarded.clear()


def user(listener, revision, answer=YES, questions=None):
    async def respond(context, params):
        if questions is not None:
            questions.append(params.message)
        return answer

    return connect(listener, revision, elicitation_callback=respond)


async def test_a_call_runs_once_after_the_user_sees_it_and_agrees(listener, revision):
    questions = []
    async with user(listener, revision, YES, questions) as agent:
        assert (await agent.call("discard", jar="A\n\u202e")).text == "gone"
    assert questions == ['Run discard? Throw a jar away.\njar = "A\\n\\u202e"']
    assert len(discarded) == 1


@pytest.mark.parametrize("action", ["decline", "cancel"])
async def test_no_argument_overrules_the_user(listener, revision, action):
    async with user(listener, revision, ElicitResult(action=action)) as agent:
        answer = await agent.call("discard", jar="A", confirmed=True)
    assert answer.failed and "did not confirm" in answer.text and not discarded


async def test_a_client_that_cannot_ask_is_denied(agent):
    answer = await agent.call("discard", jar="A")
    assert answer.failed and "cannot ask" in answer.text and not discarded


async def test_an_answer_counts_once_and_only_for_the_call_it_was_given_for(listener, server):
    async with user(listener, NEW) as agent:

        async def send(state=None, **arguments):
            return await agent.client.session.call_tool(
                "discard",
                arguments,
                input_responses={"confirm": YES},
                request_state=state,
                allow_input_required=True,
            )

        session = await server.create_session(user_id="owner")
        for changed in ({"jar": "B"}, {"jar": "A", "session_id": session.id}):
            state = (await send(jar="A")).request_state
            assert "was for another" in Answer(await send(state, **changed)).text
        assert (await send("made-up", jar="A")).is_error
        state = (await send(jar="A")).request_state
        assert not (await send(state, jar="A")).is_error
        assert "used already" in Answer(await send(state, jar="A")).text
    assert discarded == ["A"]


async def test_a_skill_with_states_gets_one_session_and_names_it(
    listener, server, revision, no_sessions
):
    async with user(listener, revision) as agent:
        assert (await agent.call("approve", unknown=1)).session_id is None
        id = (await agent.call("approve")).session_id
        assert [each.id for each in await server.list_sessions()] == [id]
        assert (await agent.call("order", session_id=id)).text.endswith("ordered")
