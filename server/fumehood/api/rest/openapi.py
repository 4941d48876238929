"""What the OpenAPI description cannot learn from the routes: the token and the errors."""

from typing import Any

from fastapi import FastAPI

from ..problems import MEDIA_TYPE, Problem

PAGE = "/docs"
ASSETS = "/docs/assets"
DESCRIPTION = "/openapi.json"

PROBLEMS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "The request or the sandbox failed.",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
}
BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
EVENTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}
}


def describe(app: FastAPI) -> None:
    generate = app.openapi

    def complete() -> dict[str, Any]:
        description = generate()
        components = description["components"]
        components["schemas"]["Problem"] = Problem.model_json_schema()
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
        return description

    app.openapi = complete  # type: ignore[method-assign]
