"""A session's workspace."""

from fastapi import Request, Response

from fumehood_sandbox import FileInfo

from ....access.actions import Action
from ..inputs import FilePath, User, new_router
from ..openapi import BYTES
from ..streams import Downloads, HeldResponse

router = new_router("/v1/sessions/{id}/files", "files")
_FILE = "/{path:fumehood_file}"


@router.get("")
async def list_files(id: str, caller: User, path: str = ".") -> list[FileInfo]:
    """List the files in a folder and all below it."""
    session = await caller.session(id, Action.READ_FILES)
    return await session.list_files(path)


@router.get(_FILE, response_class=Response, responses={200: {"content": BYTES}})
async def read_file(id: str, path: FilePath, request: Request, caller: User) -> Response:
    """Download a file."""
    session = await caller.session(id, Action.READ_FILES)
    downloads: Downloads = request.app.state.downloads
    return HeldResponse(downloads.open(caller.user_id, session, path))


@router.put(_FILE, status_code=204, openapi_extra={"requestBody": {"content": BYTES}})
async def write_file(id: str, path: FilePath, request: Request, caller: User) -> None:
    """Upload a file whole or not at all, making its folders."""
    session = await caller.session(id, Action.WRITE_FILES)
    size = int(request.headers.get("content-length", 0))
    await session.write_file(path, request.stream(), size=size)


@router.delete(_FILE, status_code=204)
async def delete_file(id: str, path: FilePath, caller: User) -> None:
    """Delete a file, or a folder with all that is in it."""
    session = await caller.session(id, Action.WRITE_FILES)
    await session.delete_file(path)
