"""Users of a served pack."""

import httpx

from fumehood.access.tokens import issue_token

MCP = {"Accept": "application/json, text/event-stream"}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


async def issue(served, user, *permissions, **options):
    """Return the headers of a new token."""
    _, secret = await issue_token(served.server.storage.tokens, user, permissions, **options)
    return bearer(secret)


async def revoke(served, headers):
    tokens = served.server.storage.tokens
    await tokens.revoke((await tokens.find(headers["Authorization"].split()[1])).id)


async def new_session(served, headers):
    response = await served.http.post("/v1/sessions", headers=headers)
    return f"/v1/sessions/{response.raise_for_status().json()['id']}"


async def rpc(served, headers, method, **params) -> httpx.Response:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return await served.http.post("/mcp", json=message, headers=MCP | headers)


async def mcp_connection(served, headers):
    """Return the header that names a new connection."""
    answer = await rpc(served, headers, "initialize", **HELLO)
    connection = {"Mcp-Session-Id": answer.headers["mcp-session-id"]}
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    await served.http.post("/mcp", json=ready, headers=MCP | headers | connection)
    return connection
