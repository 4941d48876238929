"""`fumehood test`."""

import asyncio
import importlib.util
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from fumehood_skills import (
    ConfigError,
    Skill,
    SkillExecutor,
    SkillRegistry,
    SkillWarning,
    check_examples,
)

from ..packs.loading import NoPackError, load_pack
from ..server import CodeExecutionServer, catalogue_of

_NO_TESTS = 5


def test(
    path: Annotated[
        Path, typer.Argument(help="A project's folder, or one skill's file.", exists=True)
    ] = Path("."),
) -> None:
    """Run a project's tests, or one skill file's, and check skills' examples and guides."""
    path = path.resolve()
    outcomes = [_run_pytest(path), *_check(path)]
    if all(outcome is None for outcome in outcomes):
        print(f"Nothing to test in {path}. Add a tests/ folder, or examples= to a skill.")
        raise typer.Exit(1)
    raise typer.Exit(False in outcomes)


def _run_pytest(path: Path) -> bool | None:
    """Whether the tests passed, or None if there are none."""
    if path.is_dir():
        root, targets = path, [path if path.name == "tests" else path / "tests"]
    else:
        root = next((each for each in path.parents[:3] if (each / "tests").is_dir()), path.parent)
        name = f"test_{path.name}"
        own = [path] if b"def test" in path.read_bytes() else []
        targets = [*own, path.with_name(name), *sorted(root.glob(f"tests/**/{name}"))]
    if not (found := [str(each) for each in dict.fromkeys(targets) if each.exists()]):
        return None
    if importlib.util.find_spec("pytest") is None:
        raise ConfigError("Running tests takes pytest. Install it: pip install pytest")
    folders = " ".join(f'"{each}"' for each in (root, root / "src", root / "skills", path.parent))
    options = ["-o", f"pythonpath={folders}", "-o", "anyio_mode=auto"]
    status = subprocess.call([sys.executable, "-m", "pytest", *options, *found], cwd=root)
    return None if status == _NO_TESTS else status == 0


def _check(path: Path) -> list[bool]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SkillWarning)
        pack = _pack(path)
        registry = _function_skills(path, pack)
    problems = [str(each.message) for each in caught if each.category is SkillWarning]
    examples = asyncio.run(check_examples(SkillExecutor(registry, enforce_permissions=False)))
    failed = [each for each in examples if each.problem]
    problems += [f"{each.skill_name}, example {each.index + 1}: {each.problem}" for each in failed]
    for problem in problems:
        print(f"FAILED {problem}")
    if examples:
        print(f"examples: {len(examples) - len(failed)} passed, {len(failed)} failed")
    return ([not problems] if examples or problems else []) + (_check_guides(pack) if pack else [])


def _check_guides(pack: CodeExecutionServer) -> list[bool]:
    from ..packs.catalogue.mentions import unknown_mentions

    guides = [each for each in pack.skills if isinstance(each, Skill)]
    try:
        faults = [*unknown_mentions(catalogue_of(pack))]
    except ConfigError as error:
        faults = [error.message]
    for fault in faults:
        print(f"FAILED {fault}")
    if guides and not faults:
        print(f"guides: {len(guides)} checked, with only real tools and states")
    return [not faults] if guides or faults else []


def _pack(path: Path) -> CodeExecutionServer | None:
    try:
        return load_pack(str(path), CodeExecutionServer) if path.is_dir() else None
    except NoPackError:
        return None


def _function_skills(path: Path, pack: CodeExecutionServer | None) -> SkillRegistry:
    registry, found = SkillRegistry(), SkillRegistry()
    for each in pack.skills if pack else ():
        if not isinstance(each, Skill):
            registry.register(each)
    source = path / "skills" if path.is_dir() and path.name != "skills" else path
    if source.exists() and not (source / "SKILL.md").exists():  # A guide's scripts never run here.
        found.discover(source)
    for definition in found.list_skills():
        if registry.get(definition.name) is None:
            registry.register(found.resolve(definition.name).skill)
    return registry
