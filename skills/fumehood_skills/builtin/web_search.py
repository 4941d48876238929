"""The skill `web_search`, which queries SearXNG or Brave."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ..errors import ConfigError
from .config import SkillsConfig
from .host_skill import HostSkill
from .search_providers import Hit, search_brave, search_searxng

_BRAVE_MAX_WORDS = 50


class SearchResults(TypedDict):
    query: str
    provider: Literal["searxng", "brave"]
    results: list[Hit]


class WebSearchSkill(HostSkill):
    """Searches the web through SearXNG or Brave."""

    name = "web_search"
    category = "web"
    permissions = ("web.search",)

    def __init__(self, config: SkillsConfig | None = None) -> None:
        super().__init__(config)
        if not (self._config.searxng_url or self._config.brave_api_key):
            raise self._missing_service("a search service", "searxng_url or brave_api_key")
        if self._config.searxng_url and self._config.brave_api_key:
            raise ConfigError("web_search uses one service. Unset searxng_url or brave_api_key.")
        self._timeout_seconds = self._config.search_timeout_seconds

    async def execute(
        self,
        query: Annotated[str, Field(max_length=400)],
        max_results: Annotated[int, Field(ge=1, le=20)] = 5,
    ) -> SearchResults:
        """Search the web. Each result has a title, a URL and a snippet.

        Args:
            query: What to search for.
            max_results: The most results to return.
        """
        if not (words := query.split()) or not "".join(words).isprintable():
            raise self._invalid("query", "it must be printable text, and not empty")
        config, count = self._config, int(max_results)  # JSON Schema counts 5.0 as an integer.
        if config.brave_api_key is None:
            hits = await search_searxng(str(config.searxng_url), query)
            return {"query": query, "provider": "searxng", "results": hits[:count]}
        if len(words) > _BRAVE_MAX_WORDS:
            raise self._invalid("query", f"Brave takes up to {_BRAVE_MAX_WORDS} words")
        hits = await search_brave(config.brave_url, config.brave_api_key, query, count)
        return {"query": query, "provider": "brave", "results": hits[:count]}
