"""`fumehood doctor`."""

import sys
import textwrap

import typer

from fumehood_sandbox import backend_candidates
from fumehood_skills import FumehoodError

from ..server import CodeExecutionServer
from . import options
from .terminal import run_until_signal, show


def doctor(
    pack: options.Pack = None,
    backend: options.Backend = None,
    config: options.ConfigFile = None,
) -> None:
    """Try each backend with a real session, and say how to mend what fails."""
    server = options.passing_server(pack, config, backend=backend)
    raise typer.Exit(not run_until_signal(_examine(server)))


async def _examine(server: CodeExecutionServer) -> bool:
    working = []
    for name in backend_candidates(server.config.backend):
        try:
            findings = await _try(server.configured(backend=name))
        except FumehoodError as error:
            verdict = "does not work"
            findings = error.message.removeprefix("No sandbox can be started.\n")
        else:
            verdict = "works"
            working.append(name)
        show(f"{name}: {verdict}\n{textwrap.indent(findings, '  ')}\n", sys.stdout)
    print(f"Sessions will run on {working[0]}." if working else "No session can be started.")
    return bool(working)


async def _try(server: CodeExecutionServer) -> str:
    async with server:
        session = await server.create_session()
        result = await session.execute("import platform; print(platform.python_version())")
        if result.error:
            raise FumehoodError(f"A trial cell failed: {result.error.message}")
        enforced = (await session.info()).enforced_by
    limits = ", ".join(f"{name} by {how or 'nothing'}" for name, how in enforced.items())
    findings = f"Python {result.stdout.strip()} in the sandbox\nLimits are enforced: {limits}"
    if set(enforced.values()) != {"cgroup"}:
        findings += (
            "\nAn rlimit bounds each process, not the session. For whole limits, use Docker, or "
            "start the server in a cgroup of its own: systemd-run --user --scope fumehood serve"
        )
    return findings
