"""Which built-in skills are on, and the services behind them."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr
from pydantic_settings import NoDecode

from ..network.allow_list import AllowListEntry


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _base_url(text: str) -> str:
    parts = urlsplit(text)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or any(mark in text for mark in "?# ")
        or not text.isprintable()
    ):
        raise ValueError("Give an http or https URL with no query, such as https://example.org/v1.")
    return text.rstrip("/")


def _key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("A key is one line of ASCII text. Copy it again, or leave it unset.")
    return SecretStr(text)


def _entries(entries: list[str]) -> list[str]:
    for entry in entries:
        AllowListEntry.parse(entry)
    return entries


_Url = Annotated[str, AfterValidator(_base_url)]
_Key = Annotated[SecretStr, AfterValidator(_key)]


class SkillsConfig(BaseModel):
    """Which built-in skills are on, and the services behind them."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    enable_builtin: bool = Field(True, description="False turns every built-in skill off.")
    builtin_skills: Annotated[list[str] | None, NoDecode, BeforeValidator(_split)] = Field(
        None, description="The built-in skills to turn on, in place of the default ones."
    )
    enforce_permissions: bool = Field(
        True, description="Whether a caller needs the permissions that a skill lists."
    )

    llm_base_url: _Url | None = Field(
        None, description="An OpenAI-compatible API, up to but without /chat/completions."
    )
    llm_model: str | None = Field(None, min_length=1, description="The model to ask there.")
    llm_api_key: _Key | None = Field(None, description="Its bearer token, if it wants one.")
    llm_timeout_seconds: float = Field(120, gt=0, description="The wait for a model's reply.")
    max_text_length: int = Field(
        100_000, gt=0, description="The most characters to summarize or translate in a call."
    )

    searxng_url: _Url | None = Field(None, description="A SearXNG instance that serves JSON.")
    brave_api_key: _Key | None = Field(None, description="A key for Brave's Search API.")
    brave_url: _Url = Field("https://api.search.brave.com/res/v1", description="Brave's API.")
    search_timeout_seconds: float = Field(20, gt=0, description="The wait for search results.")

    http_allow_hosts: Annotated[
        list[str], NoDecode, BeforeValidator(_split), AfterValidator(_entries)
    ] = Field([], description="The hosts that http_request may reach.")
    http_max_bytes: int = Field(
        2**20, gt=0, description="The largest body that http_request sends or accepts."
    )
    http_max_redirects: int = Field(5, ge=0, description="The most redirects that it follows.")
    http_timeout_seconds: float = Field(30, gt=0, description="Its deadline, redirects included.")
