"""Builds an object's MIME bundle, by Jupyter's `_repr_*_` protocol or by a rule for its library."""

from __future__ import annotations

import base64
import io
import json
import sys
from typing import Any

from ..common.frames import Message
from .json_data import to_jsonable

MAX_PIXELS = 2000
"""The longest side that every model's API accepts."""

_METHODS = {
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
    "_repr_svg_": "image/svg+xml",
    "_repr_html_": "text/html",
    "_repr_markdown_": "text/markdown",
    "_repr_latex_": "text/latex",
    "_repr_json_": "application/json",
}


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing the library."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def mime_bundle(value: Any) -> Message:
    if is_a(value, "matplotlib.figure", "Figure"):
        return encode_bundle({"image/png": _figure(value)})
    if is_a(value, "PIL.Image", "Image"):
        return encode_bundle({"image/png": _image(value)})
    if is_a(value, "rdkit.Chem.rdchem", "Mol"):
        return encode_bundle({"image/png": _molecule(value)})
    if is_a(value, "plotly.basedatatypes", "BaseFigure"):
        return {"application/vnd.plotly.v1+json": json.loads(value.to_json())}
    bundle = dict(_ask(value, "_repr_mimebundle_", include=None, exclude=None) or {})
    for method, mime in _METHODS.items():
        if mime not in bundle:
            bundle[mime] = _ask(value, method)
    return encode_bundle(bundle)


def encode_bundle(bundle: Message) -> Message:
    return {
        str(mime): base64.b64encode(data).decode() if isinstance(data, bytes) else to_jsonable(data)
        for mime, data in bundle.items()
        if data is not None
    }


def _ask(value: object, method: str, **kwargs: None) -> Any:
    # Looked up on the class: mocks and proxies claim to have every attribute.
    if not callable(getattr(type(value), method, None)):
        return None
    try:
        data = getattr(value, method)(**kwargs)
    except NotImplementedError:
        return None
    except Exception as error:
        print(f"{type(value).__name__}.{method} failed: {error!r}", file=sys.stderr)
        return None
    return data[0] if isinstance(data, tuple) else data


def _figure(figure: Any) -> bytes:
    # A tight box can be larger than the figure, so the size is checked on the result.
    dpi = min(figure.dpi, MAX_PIXELS / max(figure.get_size_inches()))
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, bbox_inches="tight")
    image = sys.modules["PIL.Image"].open(buffer)
    return buffer.getvalue() if max(image.size) <= MAX_PIXELS else _image(image)


def _image(image: Any) -> bytes:
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA"):
        image = image.convert("RGB")
    if max(image.size) > MAX_PIXELS:
        image = image.copy()
        image.thumbnail((MAX_PIXELS, MAX_PIXELS))
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _molecule(molecule: Any) -> bytes:
    draw = __import__("rdkit.Chem.Draw.rdMolDraw2D", fromlist=["MolDraw2DCairo"])
    canvas = draw.MolDraw2DCairo(400, 300)
    draw.PrepareAndDrawMolecule(canvas, molecule)
    canvas.FinishDrawing()
    return bytes(canvas.GetDrawingText())
