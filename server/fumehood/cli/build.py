"""`fumehood build`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from fumehood_sandbox import Fault
from fumehood_skills import ConfigError

from ..errors import faults_as_errors
from ..server import CodeExecutionServer
from . import options
from .terminal import printable, run_until_signal

_PART = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_TAG = re.compile(
    rf"(?:[A-Za-z0-9.-]+(?::\d+)?/)?{_PART}(?:/{_PART})*(?::\w[\w.-]{{0,127}})?", re.A
)


def build(
    pack: options.Pack = None,
    tag: Annotated[
        str | None, typer.Option("-t", "--tag", help="[default: fumehood-pack-NAME:latest]")
    ] = None,
    lock: Annotated[
        Path | None, typer.Option(help="[default: fumehood-NAME.lock]", dir_okay=False)
    ] = None,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Ignore the lock file, and write it anew.")
    ] = False,
    config: options.ConfigFile = None,
) -> None:
    """Build a pack's sandbox image, with the versions in its lock file, ready to push."""
    server = options.passing_server(pack, config, backend="docker")
    name = server.config.name
    tag = tag or f"fumehood-pack-{name.lower()}:latest"
    if not _TAG.fullmatch(tag):
        raise ConfigError(f"{tag!r:.200} cannot name an image. Use a --tag such as team/lab:1.0.")
    lock = lock or _home(pack) / f"fumehood-{name}.lock"
    if not run_until_signal(_build(server, tag, lock, upgrade)):
        raise typer.Exit(130)
    print(f'Built {tag}, with the versions in {lock}.\nUse it with ServerConfig(image="{tag}").')


def _home(pack: str | None) -> Path:
    """The folder of a pack that was named by its path. For any other, the working directory."""
    path = Path((pack or "").partition(":")[0])
    return path if path.is_dir() else path.parent


async def _build(server: CodeExecutionServer, tag: str, file: Path, upgrade: bool) -> bool:
    from fumehood_sandbox.backends.docker import release
    from fumehood_sandbox.backends.docker.engine import Engine

    from ..packs.lock_file import Lock, Pins

    config, engine = server.config, Engine()
    lock = None if upgrade else Lock.read(file)
    environment = (lock.applied(config) if lock else config).sandbox_environment()

    def progress(line: str) -> None:
        server.progress(printable(line))

    with faults_as_errors():
        try:
            built = await engine.call(
                lambda api: release.build(
                    api, environment, config.build_network, progress, fresh=upgrade
                )
            )
            async with server.configured(image=built.id):  # A start proves that the tools import.
                pass
            image, base = built.contents, built.base_contents
            Lock(
                base_image=config.base_image,
                base_digest=built.base_digest,
                python=Pins.found(config.requirements, image.python, base.python),
                debian=Pins.found(config.system_packages, image.debian, base.debian),
            ).write(file)
            await engine.call(lambda api: release.name(api, built, tag))
        except Fault as fault:
            if lock and fault.code == "install-failed":
                advice = f"The versions in {file} were applied; --upgrade chooses them anew."
                raise Fault(fault.code, f"{fault} {advice}") from None
            raise
        finally:
            engine.close()
    return True
