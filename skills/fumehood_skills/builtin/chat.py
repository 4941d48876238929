"""Asks a model behind an OpenAI-compatible endpoint."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import SecretStr

from ..errors import ConfigError, SkillError
from ..network.service import Service
from .config import SkillsConfig

_ENDPOINT = Service("The language model", "llm_base_url and llm_model")


class Answer(NamedTuple):
    text: str
    truncated: bool


@dataclass(frozen=True)
class ChatModel:
    """A model's name, with the URL and key of its API."""

    url: str
    name: str
    key: SecretStr | None

    @classmethod
    def of(cls, config: SkillsConfig) -> "ChatModel | None":
        """The configured model, or None. Half a configuration is an error."""
        if config.llm_base_url and config.llm_model:
            return cls(config.llm_base_url, config.llm_model, config.llm_api_key)
        if config.llm_base_url or config.llm_model or config.llm_api_key:
            missing = [name for name in ("llm_base_url", "llm_model") if not getattr(config, name)]
            raise ConfigError(
                f"The language model is only partly configured. Set {' and '.join(missing)} too."
            )
        return None

    async def ask(self, instruction: str, text: str) -> Answer:
        """Have the model follow an instruction about a text."""
        # One user message and no options: some models refuse a system role, a temperature or
        # either spelling of the token limit.
        messages = [{"role": "user", "content": f"{instruction}\n\n{text}"}]
        reply = await _ENDPOINT.call(
            f"{self.url}/chat/completions",
            headers={"Authorization": f"Bearer {self.key.get_secret_value()}"} if self.key else {},
            body={"model": self.name, "messages": messages},
        )
        if reply.status in (401, 403):
            raise _ENDPOINT.failure("refused the key", "llm_api_key")
        if reply.status in (400, 413):
            raise _ENDPOINT.failure(
                f"refused the request with status {reply.status}, as it does when a text is too "
                "long for it. Try a shorter one"
            )
        _ENDPOINT.require_success(reply)
        ending = reply.find("choices", 0, "finish_reason")
        if ending == "content_filter" or reply.find("choices", 0, "message", "refusal"):
            raise SkillError("The language model declined this text. Try another.", code="declined")
        content = reply.find("choices", 0, "message", "content")
        if isinstance(content, str) and content.lstrip().startswith("<think>"):
            content = content.partition("</think>")[2]
        if not isinstance(content, str) or not content.strip():
            raise _ENDPOINT.failure("gave a reply with no text")
        return Answer(content.strip(), truncated=ending == "length")
