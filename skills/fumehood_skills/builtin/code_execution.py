"""The skill `code_execute`, which runs a cell in the caller's session."""

from typing import Annotated, Any

from pydantic import Field

from .session_skill import Language, SessionSkill


class CodeExecutionSkill(SessionSkill):
    """Runs a cell in the caller's session. Code that fails is still a successful call."""

    name = "code_execute"
    permission = "code.execute"

    async def execute(
        self,
        code: str,
        language: Language = "python",
        timeout_seconds: Annotated[float, Field(gt=0)] | None = None,
    ) -> dict[str, Any]:
        """Run code in the session's sandbox. Variables and files last between calls.

        Args:
            code: The code to run.
            language: The language that it is written in.
            timeout_seconds: How long it may run. Defaults to the session's limit.
        """
        session = await self._session()
        result = await session.execute(code, language=language, timeout_seconds=timeout_seconds)
        return result.model_dump()
