"""The states of a session's lifecycle, and the transitions between them."""

import enum


class State(enum.Enum):
    PARKED = "It has no sandbox. The next call starts one."
    STARTING = "It waits for room, or its new sandbox is being started and given its files."
    LIVE = "It has a sandbox, and a channel to it."
    SAVING = "Its files are being archived, so that its sandbox can be freed."
    DISCONNECTED = "Its sandbox may still run, and the server is trying to attach to it."
    RELEASED = "The server has stopped, and left it for the next."
    CLOSED = "Its owner, an admin or its expiry has ended it."


TRANSITIONS = {
    State.PARKED: {State.STARTING, State.DISCONNECTED, State.RELEASED, State.CLOSED},
    State.STARTING: {State.LIVE, State.PARKED},
    State.LIVE: {State.SAVING, State.DISCONNECTED, State.PARKED, State.RELEASED, State.CLOSED},
    State.SAVING: {State.PARKED, State.LIVE},
    State.DISCONNECTED: {State.LIVE, State.PARKED, State.RELEASED, State.CLOSED},
    State.RELEASED: set(),
    State.CLOSED: set(),
}
"""Where each state may lead. Only `CLOSED` deletes anything, and no fault leads there."""
