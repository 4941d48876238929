"""Clients of the SearXNG and Brave search APIs."""

import html
import re

from pydantic import SecretStr
from typing_extensions import TypedDict

from ..network.service import Service, ServiceReply

_SEARXNG = Service("SearXNG", "searxng_url")
_BRAVE = Service("Brave Search", "brave_url")
_HIGHLIGHT = re.compile(r"</?strong>")


class Hit(TypedDict):
    title: str
    url: str
    snippet: str


async def search_searxng(url: str, query: str) -> list[Hit]:
    """Return the first page of results. SearXNG takes no count."""
    reply = await _SEARXNG.call(
        f"{url.removesuffix('/search')}/search", params={"q": query, "format": "json"}
    )
    if reply.status == 403:
        raise _SEARXNG.failure("refused to answer in JSON", "that its search.formats lists json")
    _SEARXNG.require_success(reply)
    hits = _hits(_SEARXNG, reply.find("results"), "content")
    # When its engines fail, SearXNG still answers 200, with an empty list.
    if not hits and reply.find("unresponsive_engines"):
        raise _SEARXNG.failure("found nothing, and some engines did not answer", "its engines")
    return hits


async def search_brave(url: str, key: SecretStr, query: str, count: int) -> list[Hit]:
    reply = await _BRAVE.call(
        f"{url}/web/search",
        params={"q": query, "count": count, "result_filter": "web", "text_decorations": "false"},
        headers={"X-Subscription-Token": key.get_secret_value(), "Cache-Control": "no-cache"},
    )
    if reply.status in (401, 403) or reply.find("error", "code") == "SUBSCRIPTION_TOKEN_INVALID":
        raise _BRAVE.failure("refused the key", "brave_api_key")
    if reply.status == 402:
        raise _BRAVE.failure("says that the plan is used up", "the plan behind brave_api_key")
    if reply.status == 429:
        raise _BRAVE.rate_limit(_brave_wait(reply))
    _BRAVE.require_success(reply)
    if reply.find("type") == "search" and reply.find("web") is None:
        return []  # Brave leaves out a section that has no results.
    hits = _hits(_BRAVE, reply.find("web", "results"), "description")
    for hit in hits:
        hit["title"] = html.unescape(hit["title"])
        hit["snippet"] = html.unescape(_HIGHLIGHT.sub("", hit["snippet"]))
    return hits


def _brave_wait(reply: ServiceReply) -> str | None:
    """The headers have a number for each window, shortest first. The last one spent decides."""
    remaining, resets = (
        re.findall(r"[0-9]+", reply.headers.get(f"x-ratelimit-{name}", ""))
        for name in ("remaining", "reset")
    )
    limits = re.findall(r"[0-9]+", reply.headers.get("x-ratelimit-limit", ""))
    spent = [
        reset
        for window, (left, reset) in enumerate(zip(remaining, resets, strict=False))
        if left == "0" and limits[window : window + 1] != ["0"]  # A limit of 0 is no limit.
    ]
    return spent[-1] if spent else reply.headers.get("retry-after")


def _hits(service: Service, results: object, snippet: str) -> list[Hit]:
    if not isinstance(results, list):
        raise service.failure("gave a reply with no list of results")
    return [
        {
            "title": str(result.get("title") or "")[:300],
            "url": result["url"],
            "snippet": str(result.get(snippet) or "")[:1000],
        }
        for result in results
        if isinstance(result, dict) and isinstance(result.get("url"), str)
    ]
