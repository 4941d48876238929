"""An Inspect task with a scripted model. Arguments: a bash command, then sandbox configs."""

import sys

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import sandbox

from fumehood.inspect_provider import FumehoodSandbox

command, *configs = sys.argv[1:]


def reply(messages, *_):
    """Calls bash, then Python, then repeats what they said."""
    calls = [("bash", {"command": command}), ("python", {"code": "print(open('log').read())"})]
    said = [message.text.strip() for message in messages if message.role == "tool"]
    if len(said) < len(calls):
        output = ModelOutput.for_tool_call("mockllm", *calls[len(said)])
    else:
        output = ModelOutput.from_content("mockllm", " ".join(said))
    output.usage = ModelUsage()  # Counting tokens would download a tokenizer.
    return output


@solver
def announce():
    async def solve(state, generate):
        session = sandbox().as_type(FumehoodSandbox).session
        print("session", session.id, session.backend, flush=True)
        return state

    return solve


task = inspect_ai.Task(
    dataset=[
        Sample(
            "Go.", files={"/tmp/in": name}, setup="cat /tmp/in >>log", sandbox=("fumehood", each)
        )
        for each in configs
        for name in ("first", "second")
    ],
    solver=[announce(), use_tools(bash(), python()), generate()],
    sandbox="fumehood",
)
inspect_ai.eval(task, get_model("mockllm/model", custom_outputs=reply), display="none")
