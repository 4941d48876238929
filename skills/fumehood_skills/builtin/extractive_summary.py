"""Summarizes without a model, by keeping the sentences most typical of a text."""

import math
import re
from collections import Counter

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}][。、，！？]?|[^\s{_UNSPACED}]+")
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{3,}}")
_BREAK = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\b(?:Mrs|Fig|e\.g|i\.e)\.)"
    r"(?:(?<=[.!?])|(?<=[.!?][\"')”]))\s+|(?<=[。！？])|\n[ \t\r]*\n"
)
_COMMON = frozenset(
    _TERM.findall(
        "the and for are but not you all any can had has have her his its our was were will with "
        "this that these those they them their there then than from into which what when who also "
        "been would could about"
    )
)


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def first_words(text: str, count: int) -> str:
    """Cut a text after `count` words."""
    words = list(_WORD.finditer(text))
    return text if len(words) <= count else text[: words[count - 1].end()]


def _stems(sentence: str) -> set[str]:
    """The first letters of each telling word, so that most of its forms count as one."""
    return {term.removesuffix("s")[:6] for term in set(_TERM.findall(sentence.lower())) - _COMMON}


def extract(text: str, max_words: int) -> tuple[str, bool]:
    """Return whole sentences in their order, and whether one had to be cut because none fits."""
    if count_words(text) <= max_words:
        return text.strip(), False
    parts = (" ".join(part.split()) for part in _BREAK.split(text))
    sentences = [sentence for sentence in dict.fromkeys(parts) if sentence]
    terms = [_stems(sentence) for sentence in sentences]
    spread = Counter(term for found in terms for term in found)

    def score(index: int) -> float:
        shared = sum(spread[term] - 1 for term in terms[index])
        # An opening sentence tends to state the subject.
        return shared / math.sqrt(len(terms[index]) + 1) * (1.5 if index == 0 else 1)

    ranked = sorted(range(len(sentences)), key=score, reverse=True)
    chosen: list[int] = []
    room = max_words
    for index in ranked:
        if chosen and score(index) == 0 < score(ranked[0]):
            break  # The rest share nothing with the text, and would only fill space.
        if (length := count_words(sentences[index])) <= room:
            chosen.append(index)
            room -= length
    if not chosen:
        return first_words(sentences[ranked[0]], max_words), True
    return " ".join(sentences[index] for index in sorted(chosen)), False
