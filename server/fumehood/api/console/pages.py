"""The console's files. They hold no data, so they need no token."""

import base64
import functools
import hashlib
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

_HERE = Path(__file__).parent
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types server-markup"
)
_FRAME_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'sha256-{digest}'; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def console_page(request: Request) -> Response:
    return _answer(request, (_HERE / "index.html").read_bytes(), _TYPES[".html"], _PAGE_POLICY)


@router.api_route("/console/frame", methods=["GET", "HEAD"])
async def console_frame(request: Request) -> Response:
    """An empty page with no origin. Its one script is inline, so that it may load nothing."""
    script, style = (
        (_HERE / "frame" / name).read_text("utf-8") for name in ("frame.js", "frame.css")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = (
        f"<!doctype html><title>Output</title><style>{style}</style><body><script>{script}</script>"
    )
    return _answer(request, page.encode(), _TYPES[".html"], _FRAME_POLICY.format(digest=digest))


@router.api_route("/console/{name}", methods=["GET", "HEAD"])
async def console_asset(name: str, request: Request) -> Response:
    if (path := _assets().get(name)) is None:
        raise HTTPException(404)
    return _answer(request, path.read_bytes(), _TYPES[path.suffix], _PAGE_POLICY)


@functools.cache
def _assets() -> dict[str, Path]:
    return {path.name: path for path in (_HERE / "static").iterdir() if path.suffix in _TYPES}


def _answer(request: Request, body: bytes, media_type: str, policy: str) -> Response:
    headers = {
        "Content-Security-Policy": policy,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
        "Cache-Control": "no-cache",
        "ETag": f'"{hashlib.sha256(body + policy.encode()).hexdigest()[:32]}"',
    }
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)
