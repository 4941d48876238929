"""Builds the built-in skills that a configuration asks for."""

import difflib
from collections.abc import Callable

from ..definition.base import SkillProtocol
from ..errors import ConfigError
from .calculator import MathSkill
from .clock import DateTimeSkill
from .code_execution import CodeExecutionSkill
from .config import SkillsConfig
from .files import FileReadSkill, FileWriteSkill
from .http_request import HTTPRequestSkill
from .session_skill import SessionSource
from .text import TextSummarizeSkill, TextTranslateSkill
from .web_search import WebSearchSkill

_ON_A_SERVER = ("file_read", "file_write", "code_execute")
_SELF_CONTAINED = ("current_datetime", "math_calculate", "text_summarize")


def builtin_skills(
    config: SkillsConfig, *, sessions: SessionSource | None = None
) -> list[SkillProtocol]:
    """Build the skills that `config` names.

    Where it names none, those are the three that work in a session or, without `sessions`, the
    ones that need no service.

    Raises:
        ConfigError: A name is unknown, or a skill lacks its service.
    """
    if not config.enable_builtin:
        return []
    makers: dict[str, Callable[[], SkillProtocol]] = {
        "current_datetime": lambda: DateTimeSkill(config),
        "math_calculate": lambda: MathSkill(config),
        "text_summarize": lambda: TextSummarizeSkill(config),
        "text_translate": lambda: TextTranslateSkill(config),
        "web_search": lambda: WebSearchSkill(config),
        "http_request": lambda: HTTPRequestSkill(config),
        "file_read": lambda: FileReadSkill(sessions),
        "file_write": lambda: FileWriteSkill(sessions),
        "code_execute": lambda: CodeExecutionSkill(sessions),
    }
    default = _SELF_CONTAINED if sessions is None else _ON_A_SERVER
    names = default if config.builtin_skills is None else config.builtin_skills
    for name in names:
        if name not in makers:
            near = " or ".join(difflib.get_close_matches(name[:100], makers, cutoff=0.5))
            advice = f"Did you mean {near}?" if near else f"Choose from {', '.join(makers)}."
            raise ConfigError(f"builtin_skills names {name[:100]!r}, which is not one. {advice}")
    return [makers[name]() for name in dict.fromkeys(names)]
