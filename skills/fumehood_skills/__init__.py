"""Skills: Markdown guides that an agent reads, and functions that run on the host."""

from .builtin import (
    CodeExecutionSkill,
    DateTimeSkill,
    FileReadSkill,
    FileWriteSkill,
    HTTPRequestSkill,
    MathSkill,
    SessionProtocol,
    TextSummarizeSkill,
    TextTranslateSkill,
    WebSearchSkill,
    builtin_skills,
)
from .builtin.config import SkillsConfig
from .cache import CacheBackendProtocol, RedisCacheBackend, SkillResultCache
from .compose import (
    Composition,
    ParallelSkills,
    SkillChain,
    SkillPipeline,
    SkillRouter,
    SkillStepError,
    Stage,
)
from .definition.adapter import ToolSkillAdapter
from .definition.base import AbstractSkill, SkillProtocol
from .definition.decorator import skill, skill_param
from .definition.registry import SkillRegistry
from .definition.skill_definition import SkillDefinition
from .errors import (
    ConfigError,
    FumehoodError,
    ParameterFault,
    SkillConfirmationRequiredError,
    SkillError,
    SkillNotFoundError,
    SkillPermissionDeniedError,
    SkillStateError,
    SkillTimeoutError,
    SkillValidationError,
    SkillWarning,
)
from .execution.confirmation import Confirmation
from .execution.examples import ExampleOutcome, check_examples
from .execution.executor import SkillCall, SkillExecutor, current_call
from .execution.module import SkillModule
from .execution.permissions import PermissionChecker
from .execution.state_store import StateStoreProtocol
from .markdown import Skill, discover_skills
from .network import HostGuard, HostRefusedError, HostUnreachableError
from .result import Err, Ok, Result, SkillResult

__all__ = [
    "AbstractSkill",
    "CacheBackendProtocol",
    "CodeExecutionSkill",
    "Composition",
    "ConfigError",
    "Confirmation",
    "DateTimeSkill",
    "Err",
    "ExampleOutcome",
    "FileReadSkill",
    "FileWriteSkill",
    "FumehoodError",
    "HTTPRequestSkill",
    "HostGuard",
    "HostRefusedError",
    "HostUnreachableError",
    "MathSkill",
    "Ok",
    "ParallelSkills",
    "ParameterFault",
    "PermissionChecker",
    "RedisCacheBackend",
    "Result",
    "SessionProtocol",
    "Skill",
    "SkillCall",
    "SkillChain",
    "SkillConfirmationRequiredError",
    "SkillDefinition",
    "SkillError",
    "SkillExecutor",
    "SkillModule",
    "SkillNotFoundError",
    "SkillPermissionDeniedError",
    "SkillPipeline",
    "SkillProtocol",
    "SkillRegistry",
    "SkillResult",
    "SkillResultCache",
    "SkillRouter",
    "SkillStateError",
    "SkillStepError",
    "SkillTimeoutError",
    "SkillValidationError",
    "SkillWarning",
    "SkillsConfig",
    "Stage",
    "StateStoreProtocol",
    "TextSummarizeSkill",
    "TextTranslateSkill",
    "ToolSkillAdapter",
    "WebSearchSkill",
    "builtin_skills",
    "check_examples",
    "current_call",
    "discover_skills",
    "skill",
    "skill_param",
]
