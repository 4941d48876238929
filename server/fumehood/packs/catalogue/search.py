"""Ranked search, so that a model need not be shown the whole catalogue."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

_FIELD_WEIGHTS = {"name": 6.0, "description": 2.0, "text": 0.4}
_SATURATION = 2.0  # BM25's k1
_LENGTH_PENALTY = 0.6  # BM25's b
_PREFIX_WEIGHT = 0.5
_MAX_QUERY_TERMS = 64

_WORD = re.compile(r"[^\W_]+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SUFFIX = re.compile(r"(?<=...)(?:ations?|ating|ate[ds]?|ions?|it(?:y|ies)|ing|ed|(?<![su])s)$")
_FILLER = re.compile(r"an?|and|are|by|can|do|for|from|how|i|in|is|it|my|of|on|or|the|to|what|with")


@dataclass(frozen=True)
class Entry:
    """One thing to find. `text` is whatever else describes it, such as a guide's body."""

    kind: Literal["tool", "skill", "function"]
    name: str
    description: str
    text: str = ""


class SearchIndex:
    """Ranks entries by BM25F over name, description and text. The first search builds it."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)

    def search(self, query: str, limit: int = 8) -> list[Entry]:
        """Return the best matches, an exact name first. An empty query lists the first entries."""
        limit = max(limit, 0)
        query = query.strip()
        if not query:
            return self._entries[:limit]
        scores: defaultdict[int, float] = defaultdict(float)
        for term in list(dict.fromkeys(_terms(query)))[:_MAX_QUERY_TERMS]:
            for position, score in self._matches(term).items():
                scores[position] += score
        named = self._names.get(_spelling(query), [])

        def rank(position: int) -> tuple[bool, bool, float, int]:
            exact = self._entries[position].name == query
            return not exact, position not in named, -scores[position], position

        return [self._entries[position] for position in sorted({*scores, *named}, key=rank)[:limit]]

    def _matches(self, term: str) -> dict[int, float]:
        """Score the entries that hold `term` or, for less, a word that begins with it."""
        weights = dict(self._postings.get(term, {}))
        if len(term) >= 3:
            for word, postings in self._postings.items():
                if word.startswith(term):
                    for position, weight in postings.items():
                        weights[position] = max(weights.get(position, 0), weight * _PREFIX_WEIGHT)
        rarity = math.log(1 + (len(self._entries) - len(weights) + 0.5) / (len(weights) + 0.5))
        return {position: rarity * weight for position, weight in weights.items()}

    @cached_property
    def _names(self) -> dict[str, list[int]]:
        names: dict[str, list[int]] = {}
        for position, entry in enumerate(self._entries):
            names.setdefault(_spelling(entry.name), []).append(position)
        return names

    @cached_property
    def _postings(self) -> dict[str, dict[int, float]]:
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for field, weight in _FIELD_WEIGHTS.items():
            counts = [Counter(_terms(getattr(entry, field))) for entry in self._entries]
            lengths = [count.total() for count in counts]
            average = sum(lengths) / max(sum(map(bool, lengths)), 1) or 1
            for position, count in enumerate(counts):
                norm = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths[position] / average
                for term, times in count.items():
                    # The log keeps a word that a long guide repeats from outranking a name.
                    gain = weight * (1 + math.log(times)) / norm
                    postings[term][position] = postings[term].get(position, 0) + gain
        return {
            term: {position: f / (f + _SATURATION) for position, f in frequencies.items()}
            for term, frequencies in postings.items()
        }


def _spelling(name: str) -> str:
    return "".join(_WORD.findall(name)).casefold()


def _terms(text: str) -> list[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text))
    return [term for word in words for term in _word_terms(word)]


@lru_cache(maxsize=16_384)
def _word_terms(word: str) -> tuple[str, ...]:
    """Stem a word. One in camel case counts both whole and in parts, so `rdkit` finds `RDKit`."""
    parts = dict.fromkeys(part.casefold() for part in (word, *_CAMEL_JOINT.split(word)))
    return tuple(_stem(part) for part in parts if not _FILLER.fullmatch(part))


def _stem(word: str) -> str:
    stem = _SUFFIX.sub("", word)
    if len(stem) > 3:
        stem = re.sub(r"(?:ie|y)$", "i", stem).removesuffix("e")
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1].isalpha() else stem
