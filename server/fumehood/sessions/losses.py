"""Combines records of what a session lost, and words them for its caller."""

from ..storage import Loss, LossCause

_CAUSES = {
    LossCause.IDLE: "The session was parked after {detail} s without a call.",
    LossCause.SERVER_FULL: "The session was parked to make room for another.",
    LossCause.USER_QUOTA: "The session was parked to keep you within your quota.",
    LossCause.FAIR_SHARE: (
        "The session was parked to give another user their share of a full server."
    ),
    LossCause.SERVER_STOPPED: "The session was parked when the server stopped.",
    LossCause.UPGRADE: "The session was parked because the server was upgraded.",
    LossCause.SANDBOX_LOST: "The session's sandbox was lost: {detail}.",
    LossCause.LOST_WHILE_DOWN: "The session's sandbox ended while the server was down.",
    LossCause.ARCHIVE_MISSING: "The session's archive is missing from the server's storage.",
}
_FILES = {
    "kept": "Its files are back; its variables and tool states are lost.",
    "older": (
        "Its files are back as they were when it was last parked or the server last stopped; "
        "later changes, its variables and tool states are lost."
    ),
    "lost": "Its variables, files and tool states are lost.",
}
"""From the mildest to the worst."""


def combine(untold: Loss | None, new: Loss) -> Loss:
    """An earlier loss of files that nobody has been told of is not hidden by a milder loss."""
    if untold is None:
        return new
    severity = [*_FILES].index
    worst = untold if severity(untold.files) > severity(new.files) else new
    left_out = [*dict.fromkeys([*untold.left_out, *new.left_out])]
    return worst.model_copy(update={"left_out": left_out})


def notice(loss: Loss) -> str:
    if loss.cause is LossCause.AS_WORDED:
        text = loss.detail
    else:
        text = f"{_CAUSES[loss.cause].format(detail=loss.detail)} {_FILES[loss.files]}"
    if loss.left_out:
        text += f" These files could not be kept: {'; '.join(loss.left_out)}."
    return text


def failed_call(loss: Loss) -> str:
    """The message for a call that was under way when the sandbox ended."""
    if loss.cause is LossCause.FAIR_SHARE:
        advice = "Run fewer sessions at once, and send it again."
        return f"This call was stopped. {notice(loss)} {advice}"
    return f"{notice(loss)} The next call gets a new sandbox."
