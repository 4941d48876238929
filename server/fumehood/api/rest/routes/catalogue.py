"""The server's tools, guides and function skills."""

import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from fumehood_skills import SkillConfirmationRequiredError, SkillResult

from ....access.actions import Action
from ....access.caller import Caller
from ....models import FunctionInfo, Plan, SkillDocument, SkillInfo, ToolInfo
from ...confirmations import LIFETIME_SECONDS, Confirmations, Intent
from ...problems import ConfirmationNeeded
from ..bodies import FunctionRequest
from ..idempotency import Answer, once
from ..inputs import FilePath, Key, User, new_router
from ..openapi import BYTES
from ..streams import attachment_headers

router = new_router("/v1", "catalogue")


@router.get("/tools")
async def list_tools(caller: User) -> list[ToolInfo]:
    """List the functions that cells can call."""
    return [ToolInfo.of(tool) for tool in (await caller.catalogue()).registry]


@router.get("/skills")
async def list_skills(caller: User) -> list[SkillInfo]:
    """List the guides."""
    return [SkillInfo.of(guide) for guide in (await caller.catalogue()).guides]


@router.get("/skills/{name}")
async def get_skill(name: str, caller: User) -> SkillDocument:
    """Read a guide."""
    return SkillDocument.of((await caller.catalogue()).guide(name))


@router.get(
    "/skills/{name}/files/{path:fumehood_file}",
    response_class=Response,
    responses={200: {"content": BYTES}},
)
async def read_skill_file(name: str, path: FilePath, caller: User) -> Response:
    """Download one of a guide's files."""
    data = await asyncio.to_thread((await caller.catalogue()).guide(name).read_file, path)
    return Response(data, headers=attachment_headers(path))


@router.get("/plan")
async def plan(
    goal: Annotated[str, Query(max_length=200)], caller: User, session_id: str | None = None
) -> Plan:
    """Plan the calls that reach a tool, function or state, from a session's states or from none."""
    held = []
    if session_id is not None:
        held = (await caller.session(session_id, Action.SEE_SESSIONS)).states
    return (await caller.catalogue()).workflow.plan(goal, held)


@router.get("/functions")
async def list_functions(caller: User) -> list[FunctionInfo]:
    """List the function skills."""
    return [FunctionInfo.of(each) for each in (await caller.catalogue()).functions.list_skills()]


@router.post("/functions/{name}", response_model=SkillResult)
async def call_function(
    name: str, request: Request, caller: User, body: FunctionRequest | None = None, key: Key = None
) -> Response:
    """Call a function skill. One that needs confirmation first answers 428, with an id."""
    call = body or FunctionRequest()
    await caller.require(Action.BROWSE)  # The executor checks the skill's own permissions.

    async def work() -> Answer:
        return Answer.of(await _call(caller, name, call, request.app.state.confirmations))

    return await once(request, key, work)


async def _call(
    caller: Caller, name: str, call: FunctionRequest, confirmations: Confirmations
) -> SkillResult:
    intent = Intent(caller.user_id, name, call.params, call.session_id)
    if call.confirmation_id is not None:
        confirmations.redeem(call.confirmation_id, intent)
        return await caller.call_function(name, call.params, call.session_id, confirmed=True)
    try:
        return await caller.call_function(name, call.params, call.session_id)
    except SkillConfirmationRequiredError:
        if not (await caller.catalogue()).functions.resolve(name).definition.requires_confirmation:
            raise  # It came from a step, and earlier ones have run.
    raise ConfirmationNeeded(
        f"{name} needs the user's confirmation, and has not run. If they agree, send the same call "
        f"with this answer's confirmation_id within {LIFETIME_SECONDS} s.",
        confirmations.issue(intent),
    )
