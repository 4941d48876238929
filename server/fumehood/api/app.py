"""Puts the guards and the routes together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from ..access.authentication import Authentication
from ..access.tokens import owners_token
from ..server import CodeExecutionServer
from . import problems
from .confirmations import Confirmations
from .console import pages as console_pages
from .console import routes as console_routes
from .guards import AddressGuard, BodyGuard, PaceGuard, RequestLog, SpoolGuard, TokenGuard
from .mcp import HttpEndpoint
from .rest import openapi
from .rest.idempotency import Replays
from .rest.listings import PageTurns
from .rest.routes import catalogue, executions, files, health, me, oauth, records, sessions
from .rest.streams import Downloads


def create_app(server: CodeExecutionServer) -> FastAPI:
    """Make the ASGI app of a started server. `/mcp` works while the app's lifespan runs."""
    token, _ = owners_token(server.config, server.state_folder)
    server.recorder.redactor.hide(token)
    mcp = HttpEndpoint(server)
    users = Authentication(server, token)
    app = FastAPIOffline(
        title=f"fumehood: {server.config.name}",
        description=server.config.description,
        version=version("fumehood"),
        docs_url=openapi.PAGE,
        openapi_url=openapi.DESCRIPTION,
        static_url=openapi.ASSETS,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        lifespan=lambda app: mcp.run(),
        middleware=_guards(server, users),
        exception_handlers={
            HTTPException: problems.on_routing_error,
            RequestValidationError: problems.on_invalid_request,
        },
    )
    app.state.users = users
    app.state.replays = Replays()
    app.state.downloads = Downloads()
    app.state.page_turns = PageTurns()
    app.state.confirmations = Confirmations()
    app.state.readiness = health.Readiness(server)
    for each in (sessions, records, executions, files, catalogue, me, oauth, health):
        app.include_router(each.router)
    app.include_router(console_routes.router)
    app.include_router(console_pages.router)
    # First, since each route ahead of it slows every call. A mount would answer 307.
    app.router.routes.insert(0, Route("/mcp", mcp))
    openapi.describe(app)
    return app


def _guards(server: CodeExecutionServer, users: Authentication) -> list[Middleware]:
    """Outermost first. A browser's preflight has no token, so CORS comes before that guard."""
    origins = [origin.rstrip("/").lower() for origin in server.config.allowed_origins]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["*"],
    )
    return [
        Middleware(RequestLog, server.recorder),
        Middleware(AddressGuard, [server.config.host, *server.config.public_hosts], origins),
        *([cors] if origins else []),
        Middleware(problems.Problems),
        Middleware(TokenGuard, server, users),
        Middleware(PaceGuard),
        Middleware(SpoolGuard),
        Middleware(BodyGuard),
    ]
