"""The skills `text_summarize` and `text_translate`."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ..threads import run_in_thread
from .chat import ChatModel
from .config import SkillsConfig
from .extractive_summary import count_words, extract, first_words
from .host_skill import HostSkill

_Language = Annotated[str, Field(min_length=2, max_length=60)]


class Summary(TypedDict):
    summary: str
    words: int
    method: Literal["model", "extractive"]
    model: str | None
    truncated: bool


class Translation(TypedDict):
    translation: str
    target_language: str
    source_language: str | None
    model: str
    truncated: bool


class TextSummarizeSkill(HostSkill):
    """Summarizes with the configured model or, where there is none, by picking sentences."""

    name = "text_summarize"
    category = "text"

    def __init__(self, config: SkillsConfig | None = None) -> None:
        super().__init__(config)
        self._model = ChatModel.of(self._config)
        self._timeout_seconds = self._config.llm_timeout_seconds

    async def execute(
        self, text: str, max_words: Annotated[int, Field(ge=1, le=5000)] = 100
    ) -> Summary:
        """Summarize a text. The result says whether a model wrote it or sentences were picked.

        Args:
            text: The text to summarize.
            max_words: The most words that the summary may have.
        """
        if not text.strip():
            raise self._invalid("text", "it is empty")
        max_words = int(max_words)  # JSON Schema counts 5.0 as an integer.
        if self._model is None:
            summary, truncated = await run_in_thread(lambda: extract(text, max_words), self.name)
        else:
            answer = await self._model.ask(
                f"Summarize the following text in at most {max_words} words, in its own language. "
                "Reply with the summary alone.",
                text,
            )
            summary = first_words(answer.text, max_words)
            truncated = answer.truncated or summary != answer.text
        return {
            "summary": summary,
            "words": count_words(summary),
            "method": "model" if self._model else "extractive",
            "model": self._model.name if self._model else None,
            "truncated": truncated,
        }


class TextTranslateSkill(HostSkill):
    """Translates with the configured model."""

    name = "text_translate"
    category = "text"

    def __init__(self, config: SkillsConfig | None = None) -> None:
        super().__init__(config)
        if (model := ChatModel.of(self._config)) is None:
            raise self._missing_service(
                "an OpenAI-compatible endpoint", "llm_base_url and llm_model"
            )
        self._model = model
        self._timeout_seconds = self._config.llm_timeout_seconds

    async def execute(
        self, text: str, target_language: _Language, source_language: _Language | None = None
    ) -> Translation:
        """Translate a text with a language model.

        Args:
            text: The text to translate.
            target_language: The language to translate into, such as French.
            source_language: The text's own language. Left out, the model works it out.
        """
        if not text.strip():
            raise self._invalid("text", "it is empty")
        source = "" if source_language in (None, "auto") else f" from {source_language}"
        answer = await self._model.ask(
            f"Translate the following text{source} into {target_language}. "
            "Reply with the translation alone.",
            text,
        )
        return {
            "translation": answer.text,
            "target_language": target_language,
            "source_language": source_language,
            "model": self._model.name,
            "truncated": answer.truncated,
        }
