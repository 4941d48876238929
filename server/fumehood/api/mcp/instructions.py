"""What a model is told about a server before its first call. Its size does not grow with a pack."""

from ...access.caller import is_enabled
from ...server import CodeExecutionServer
from .text import cut, listed


def for_server(server: CodeExecutionServer) -> str:
    name, catalogue = server.config.name, server.catalogue
    lines = [_purpose(server)]
    if is_enabled(server, "code_execute"):
        lines.append(f"Run code with execute_{name}_code. {_tools(server)}".strip())
    if guides := [guide.name for guide in catalogue.guides]:
        lines.append(
            f"Before a task, read its guide with load_{name}_skill: {listed(guides, 250)}."
        )
    lines += [
        "Results begin with a session_id. Pass it to later calls to keep variables, files and "
        "states.",
        _limits(server) if is_enabled(server, "code_execute") else "",
        f"Bring data in with write_{name}_file." if is_enabled(server, "file_write") else "",
        f"Take data out with read_{name}_file." if is_enabled(server, "file_read") else "",
    ]
    return "\n".join(filter(None, lines))


def for_execute_tool(server: CodeExecutionServer) -> str:
    """The execute tool's description. Many clients never show a model the instructions."""
    config = server.config
    parts = [
        _purpose(server),
        "Variables and files last for the session. You get back what was printed, the last "
        "expression, and figures as pictures.",
        _tools(server),
        f"Installed: {listed(config.requirements, 200)}." if config.requirements else "",
        _limits(server),
    ]
    return " ".join(filter(None, parts))


def _purpose(server: CodeExecutionServer) -> str:
    return cut(server.config.description.strip(), 500)


def _tools(server: CodeExecutionServer) -> str:
    name, registry = server.config.name, server.catalogue.registry
    if not len(registry):
        return ""
    text = (
        "This server's tools are plain functions in the code, with no import: "
        f"{listed([tool.name for tool in registry], 300)}. search_{name}_tools has their docs."
    )
    if any(tool.state_transition.requires for tool in registry):
        text += f" Some need others to be called first: plan_{name}_workflow gives the order."
    return text


def _limits(server: CodeExecutionServer) -> str:
    limits = server.config.limits
    hosts = server.config.allow_hosts
    network = f"a proxy to {listed(hosts, 200)} and no other host" if hosts else "no network"
    return (
        f"The sandbox has {network}, {limits.memory} of memory and {limits.disk} for files in "
        f"/workspace. A cell gets {limits.timeout_seconds:g} s, or up to "
        f"{limits.max_timeout_seconds:g} with timeout_seconds."
    )
