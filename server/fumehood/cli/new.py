"""`fumehood new`."""

import re
import shutil
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated

import typer

from fumehood_skills import ConfigError

from ..packs.loading import GROUP

_TEMPLATE = Path(__file__).with_name("template")
_NAME = re.compile(r"(?=.{1,40}$)[a-z][a-z0-9]*([_-][a-z0-9]+)*")


def new(name: Annotated[str, typer.Argument(help="The pack's name, and its folder's.")]) -> None:
    """Write a small working pack, with two tools, a guide and tests, into a new folder."""
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r:.80} cannot name a pack. Start with a letter, and use up to 40 lowercase "
            "letters and digits with single - or _ between, such as soil-lab."
        )
    if name in entry_points(group=GROUP).names:
        raise ConfigError(f"A pack named {name} is installed already. Choose another name.")
    try:
        _write(name, Path(name))
    except FileExistsError:
        raise ConfigError(f"{name} exists already. Choose another name, or move it.") from None
    except OSError as error:
        raise ConfigError(
            f"The folder {name} cannot be written ({error.strerror}). Run this in another folder."
        ) from None
    print(f"Wrote the pack {name}. Serve it with\n  cd {name}\n  fumehood serve . --reload")


def _write(name: str, folder: Path) -> None:
    words = {
        "packname_pack": f"{name.replace('-', '_')}_pack",
        "pack-name": name.replace("_", "-"),
        "packname": name,
    }

    def filled(text: str) -> str:
        return re.sub("|".join(words), lambda match: words[match[0]], text)

    folder.mkdir()
    try:
        for source in _TEMPLATE.rglob("*"):
            if source.suffix in (".py", ".md", ".toml"):  # Installers leave bytecode beside them.
                target = folder / filled(str(source.relative_to(_TEMPLATE)))
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(filled(source.read_text("utf-8")), "utf-8")
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
