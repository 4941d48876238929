"""Parses YAML front matter, and repairs the mistakes that people make when typing it."""

import json
import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

_MAX_CHARACTERS = 64 * 1024
_MAX_DEPTH = 20
_MAX_NODES = 10_000
_MAX_REPAIRS = 500

_BOUNDARY = re.compile(r"^(?:-{3,}|\.{3})[^\S\n]*$", re.MULTILINE)
# `frontmatter.loads` would pass an unclosed block off as the body, and choke on a key named
# `content` or `handler`, so its handler is used directly.
_HANDLER = YAMLHandler(fm_boundary=_BOUNDARY)
_KNOWN_KEYS = {"allowed-tools", "description", "domain", "metadata", "name", "states"}
_NAME_LINE = re.compile(r"""(?:\{ *)?["']?name["']?\s*:""", re.IGNORECASE)
# A key with a value on its line, or `description:` with or without; then its deeper lines.
_ENTRY = re.compile(
    r"^(?P<indent> *+)(?P<key>(?i:description)|\w[\w.-]*+(?= *:[ \t]*+[^\s#])) *:"
    r"(?P<value>.*(?:\n(?: *\n)*+(?P=indent) .*)*)",
    re.MULTILINE,
)


class MalformedError(Exception):
    """Raised for a file that cannot be a guide. Leave it out, and warn with the text."""


class _TextLoader(yaml.BaseLoader):
    """Leaves each scalar but null as it was typed: `007`, `1.10` and `no` are text."""

    def construct_scalar(self, node: Any) -> Any:
        if node.style is None and node.value in ("~", "null"):
            return None
        return super().construct_scalar(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in mapping:
                problem = "a key is repeated, or is not text"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            mapping[key.value] = self.construct_object(value, deep)
        return mapping


def has_name(text: str) -> bool:
    """Whether the text opens with front matter, sound or not, that has a `name` key."""
    text = text.lstrip()
    block = _BOUNDARY.split(text, 2)[1] if _HANDLER.detect(text) else ""
    lines = [line for line in block.splitlines() if line.strip() and not line.startswith("#")]
    margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    return any(_NAME_LINE.match(line[margin:]) for line in lines)


def parse(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter's fields and the body, or raise `MalformedError`."""
    opening = text.lstrip()
    if not _HANDLER.detect(opening):
        raise MalformedError(
            "it has no front matter. Start it with `name:` and `description:` between `---` lines"
        )
    try:
        block, body = _HANDLER.split(opening)
    except ValueError:
        raise MalformedError("its front matter is never closed. End it with a `---` line") from None
    if len(block) > _MAX_CHARACTERS:
        raise MalformedError("its front matter is over 64 KiB. Move the detail into the body")
    try:
        fields = _load_leniently(block)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        blank_lines = text.count("\n", 0, len(text) - len(opening))
        where = f" at line {blank_lines + mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise MalformedError(
            f"its front matter is not YAML{where} ({problem}). Correct it, and check that a `---` "
            "line closes it"
        ) from error
    if not isinstance(fields, dict | None):
        raise MalformedError("its front matter is not a mapping. Write it as `key: value` lines")
    return {_spelling(key): value for key, value in (fields or {}).items()}, body.strip(
        "\n"
    ).rstrip()


def _spelling(key: str) -> str:
    usual = key.lower().replace("_", "-")
    return usual if usual in _KNOWN_KEYS else key


def _load_leniently(block: str) -> Any:
    try:
        fields = _load(block)
    except yaml.YAMLError:
        pass
    else:
        # `[draft]` is a list to YAML and `Fixes #12` is "Fixes", but neither to a person.
        sound = isinstance(fields, dict) and isinstance(fields.get("description"), str)
        if sound and not re.search(r" #\S", block):
            return fields
    block = re.sub(r"(?m)^[ \t\xa0]+", lambda m: m[0].replace("\xa0", " ").expandtabs(4), block)
    block = re.sub(r"(?m)^( *+[\w-]++:)[\t\xa0]", r"\1 ", block)
    # Each repair runs the parser, so their number is bounded like everything else.
    return _load(_ENTRY.sub(_repair, block, count=_MAX_REPAIRS))


def _repair(entry: re.Match[str]) -> str:
    """Quote a value that was typed as prose, and keep the line numbers."""
    key, value = entry["key"], entry["value"]
    text = " ".join(value.split())
    is_description = key.lower() == "description"
    kept = f"{entry['indent']}{key}:{'' if value[:1].isspace() else ' '}{value}"
    try:
        loaded = _load(kept)[key]
    except yaml.YAMLError:
        if _KNOWN_KEYS.intersection(re.findall(r"\n +([\w-]+):", value)):
            return kept  # A key indented by mistake must not vanish into the value above it.
        # An alias fails alone, and a broken list or quotation must not pass for a name.
        broken = _spelling(key) in _KNOWN_KEYS and text.startswith(tuple("[{\"'"))
        if re.fullmatch(r"\*[\w-]+|[|>][+\d-]*(?: .*)?", text) or (broken and not is_description):
            return kept
    else:
        cut = not text.startswith(tuple("\"'|>")) and re.search(r" #\S", text)
        if not is_description or (isinstance(loaded, str | None) and not cut):
            return kept
    return f"{entry['indent']}{key}: {json.dumps(text, ensure_ascii=False)}" + "\n" * value.count(
        "\n"
    )


def _load(block: str) -> Any:
    _refuse_if_complex(block)
    return _HANDLER.load(block, Loader=_TextLoader)


def _refuse_if_complex(block: str) -> None:
    """Measure the document as its aliases would expand it, without building it."""
    anchored: dict[str | None, tuple[int, int]] = {}  # The size and height of each.
    opened: list[tuple[str | None, int]] = []
    deepest = [0]  # The greatest depth reached within the document, and each open collection.
    nodes = 0
    for event in yaml.parse(block, Loader=_TextLoader):
        if isinstance(event, yaml.AliasEvent):
            size, height = anchored.get(event.anchor, (1, 0))
            nodes += size
            deepest[-1] = max(deepest[-1], len(opened) + height)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            deepest.append(len(opened))
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), reached = opened.pop(), deepest.pop()
            anchored[anchor] = nodes - before, reached - len(opened)
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchored[event.anchor] = size, 0
            nodes += size
        if deepest[-1] > _MAX_DEPTH or nodes > _MAX_NODES:
            raise MalformedError(
                "its front matter is nested too deeply or holds too many values. Simplify it"
            )
