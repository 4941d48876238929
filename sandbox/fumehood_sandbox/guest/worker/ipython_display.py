"""A stand-in for `IPython.display`, which cells get whether or not IPython is installed."""

from __future__ import annotations

import os

from .display import display

__all__ = ["HTML", "JSON", "SVG", "Image", "Latex", "Markdown", "Math", "clear_output", "display"]


class _Rich:
    mime = "text/plain"

    def __init__(self, data: object = None, filename: str | None = None, **options: object) -> None:
        if isinstance(data, str | os.PathLike) and os.path.isfile(data):
            filename = os.fspath(data)
        if filename is not None:
            with open(filename, "rb") as file:
                data = file.read()
        if data is None:
            raise ValueError("Give data or a filename. This sandbox cannot fetch a URL.")
        self.data = data

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        return {self.mime: self.data.decode() if isinstance(self.data, bytes) else self.data}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class HTML(_Rich):
    mime = "text/html"


class Markdown(_Rich):
    mime = "text/markdown"


class Latex(_Rich):
    mime = "text/latex"


class Math(Latex):
    def __init__(self, data: str) -> None:
        super().__init__(f"$${data.strip('$')}$$")


class SVG(_Rich):
    mime = "image/svg+xml"


class JSON(_Rich):
    mime = "application/json"


class Image(_Rich):
    def __init__(self, data: object = None, filename: str | None = None, **options: object) -> None:
        if isinstance(data, str):
            data, filename = None, data
        super().__init__(data, filename)

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        is_jpeg = isinstance(self.data, bytes) and self.data.startswith(b"\xff\xd8")
        return {"image/jpeg" if is_jpeg else "image/png": self.data}


def clear_output(wait: bool = False) -> None:
    """Output that was sent cannot be taken back."""
