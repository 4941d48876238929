"""`fumehood graph`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fumehood_skills import ConfigError

from ..server import catalogue_of
from . import options


def graph(
    pack: options.Pack = None,
    format: Annotated[
        Literal["mermaid", "svg"] | None,
        typer.Option(help="[default: svg for a file named .svg, else mermaid]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="[default: stdout]", dir_okay=False)
    ] = None,
    config: options.ConfigFile = None,
) -> None:
    """Draw which tools need, produce and invalidate which states."""
    from ..packs.graph import mermaid, svg

    server = options.configured_server(pack, config)
    workflow = catalogue_of(server).workflow
    steps = [
        step
        for step in workflow.steps
        if step["name"] in server.tool_registry
        or any(step[role] for role in ("requires", "produces", "invalidates"))
    ]
    if not steps:
        raise ConfigError("There are no tools to draw. Name a pack with some: fumehood graph PACK")
    as_svg = format == "svg" if format else output and output.suffix.lower() == ".svg"
    drawing = (svg(steps) if as_svg else mermaid(steps)).encode()
    if output is None:
        typer.echo(drawing, nl=False)
        return
    try:
        output.write_bytes(drawing)
    except OSError as error:
        raise ConfigError(f"{output} cannot be written ({error.strerror}). Name another.") from None
