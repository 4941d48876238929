"""The function skills that come with fumehood."""

from .calculator import MathSkill
from .clock import DateTimeSkill
from .code_execution import CodeExecutionSkill
from .files import FileReadSkill, FileWriteSkill
from .http_request import HTTPRequestSkill
from .selection import builtin_skills
from .session_skill import SessionProtocol, SessionSource
from .text import TextSummarizeSkill, TextTranslateSkill
from .web_search import WebSearchSkill

__all__ = [
    "CodeExecutionSkill",
    "DateTimeSkill",
    "FileReadSkill",
    "FileWriteSkill",
    "HTTPRequestSkill",
    "MathSkill",
    "SessionProtocol",
    "SessionSource",
    "TextSummarizeSkill",
    "TextTranslateSkill",
    "WebSearchSkill",
    "builtin_skills",
]
