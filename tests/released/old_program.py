"""A user's program on the released client. It runs in two parts, with an upgrade between them.

python old_program.py before|after URL TOKEN FILE, where FILE carries what the first part saw.
"""

import json
import sys
from pathlib import Path

from fumehood import (
    Client,
    ConflictError,
    Limits,
    Output,
    PathNotFoundError,
    SessionNotFoundError,
)

DATA = bytes(range(256)) * 1000
UNTIL_TOLD = (
    "import os, time\nprint('begun')\nwhile not os.path.exists('go'): time.sleep(0.01)\nx + 1"
)


def raises(error, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except error:
        return True
    return False


def history(session):
    return [each.poll().model_dump(mode="json") for each in session.list_executions()]


def before(client):
    """The server has room for one sandbox, so the second session parks the first."""
    parked = client.create_session(Limits(memory="256MiB"))
    parked.write_file("data/µ.bin", DATA)
    parked.execute("print('é'); weigh(2)")
    parked.execute("1 / 0")
    parked.execute("6 * 7", idempotency_key="k")

    live = client.create_session(Limits(memory="256MiB"))
    live.execute("x = weigh(41)['mass']")
    live.write_file("notes", "kept")
    running = live.start(UNTIL_TOLD, timeout_seconds=600)
    assert isinstance(next(running.stream()), Output)
    return {
        "parked": parked.info().model_dump(mode="json"),
        "history": history(parked),
        "notebook": parked.export_notebook(),
        "live": live.id,
        "running": running.id,
    }


def after(client, seen):
    assert [each.id for each in client.list_sessions()] == [seen["parked"]["id"], seen["live"]]

    parked = client.get_session(seen["parked"]["id"])
    assert parked.info().model_dump(mode="json") == seen["parked"]
    assert seen["parked"]["status"] == "parked"
    assert history(parked) == seen["history"] and len(seen["history"]) == 3
    assert parked.export_notebook() == seen["notebook"]
    assert parked.execute("6 * 7", idempotency_key="k").value == "42"
    assert raises(ConflictError, parked.execute, "0", idempotency_key="k")
    assert parked.read_file("data/µ.bin") == DATA
    woken = parked.execute("1")
    assert (woken.variables, woken.notices) == ("lost", [seen["parked"]["notice"]])

    live = client.get_session(seen["live"])
    assert live.read_file("notes") == b"kept"
    live.write_file("go", b"")
    result = live.get_execution(seen["running"]).wait()
    assert (result.stdout, result.value, result.variables) == ("begun\n", "42", "kept")
    assert live.call_tool("dry").states == ["lab.dried", "lab.weighed"]

    with client.create_session() as new:
        assert [event.text for event in list(new.stream("print(1)"))[:-1]] == ["1\n"]
        assert new.run_command(["cat"], DATA).stdout == DATA
        assert new.execute("import os; os._exit(1)").variables == "rolled_back"
        assert new.usage().processes > 0
        assert raises(PathNotFoundError, new.read_file, "missing")
        assert client.plan("dry", session_id=new.id).steps == ["weigh", "dry"]
    assert raises(SessionNotFoundError, client.get_session, new.id)
    assert "weigh" in [tool.name for tool in client.list_tools()]


if __name__ == "__main__":
    part, url, token, file = sys.argv[1:]
    with Client(url, token) as client:
        if part == "before":
            Path(file).write_text(json.dumps(before(client)))
        else:
            after(client, json.loads(Path(file).read_text()))
