"""A guide's Markdown as HTML that runs nothing and loads nothing."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def render(markdown: str) -> str:
    tokens = _PARSER.parse(markdown)
    for block in tokens:
        if style := block.attrs.pop("style", None):  # The page's policy forbids inline styles.
            block.attrSet("class", str(style).replace("text-align:", "align-"))
        for token in block.children or ():
            _disarm(token)
    html: str = _PARSER.renderer.render(tokens, _PARSER.options, {})
    return html


def _disarm(token: Token) -> None:
    if token.type == "image":
        token.type, token.content = "text", f"[{token.content or 'image'}]"
    elif token.type == "link_open":
        if str(token.attrs["href"]).lower().startswith(("https://", "http://", "mailto:")):
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        else:
            del token.attrs["href"]
