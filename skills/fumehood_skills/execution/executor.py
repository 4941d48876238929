"""`SkillExecutor`, through which every call to a function skill passes."""

import functools
import logging
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..cache import SkillResultCache
from ..definition.registry import Registration, SkillRegistry
from ..errors import FumehoodError, SkillError, SkillPermissionDeniedError
from ..result import Err, Ok, Result, SkillResult
from ..threads import StartedThreads, thread_trackers
from . import attempts
from .confirmation import Confirm, Confirmation, require_confirmation
from .permissions import PermissionChecker
from .state_gate import Caller, StateGate
from .state_store import MemoryStateStore, StateStoreProtocol

logger = logging.getLogger("fumehood.skills")


@dataclass(frozen=True)
class SkillCall:
    """The caller of a skill, as given to the executor. Parameters cannot change it."""

    user_id: str | None = None
    session_id: str | None = None
    executor: "SkillExecutor | None" = field(default=None, compare=False, repr=False)


_NO_CALL = SkillCall()
_running_call: ContextVar[SkillCall] = ContextVar("fumehood_skill_call", default=_NO_CALL)


def current_call() -> SkillCall:
    """Return the caller of the running skill. Outside an executor, every field is `None`."""
    return _running_call.get()


class SkillExecutor:
    """Takes a call through permission, validation, states, confirmation and cache, and runs it.

    Args:
        registry: The skills.
        permission_checker: Without one, a skill that lists permissions is denied.
        cache: Without one, nothing is cached.
        confirm: Asks the user about a call. Sync or async; only `True` confirms.
        states: Where each session's states are kept. Defaults to memory.
        enforce_permissions: `False` skips the permission step, and no other.
        backoff_seconds: The wait before the first retry. It doubles for each later one.
    """

    def __init__(
        self,
        registry: SkillRegistry,
        permission_checker: PermissionChecker | None = None,
        cache: SkillResultCache | None = None,
        confirm: Confirm | None = None,
        *,
        states: StateStoreProtocol | None = None,
        enforce_permissions: bool = True,
        backoff_seconds: float = 0.1,
    ) -> None:
        self.registry = registry
        self.permission_checker = permission_checker
        self.cache = cache
        self.confirm = confirm
        self.enforce_permissions = enforce_permissions
        self.backoff_seconds = backoff_seconds
        self._gate = StateGate(MemoryStateStore(registry) if states is None else states)

    @property
    def states(self) -> StateStoreProtocol:
        """Where each session's states are kept."""
        return self._gate.store

    def authorize(self, name: str, user_id: str | None = None) -> None:
        """Check that the skill exists and that the user may call it, without running it.

        Raises:
            SkillNotFoundError: No skill has the name.
            SkillPermissionDeniedError: The user may not call it.
        """
        self._check_access(name, user_id)

    async def execute(
        self,
        name: str,
        params: dict[str, Any],
        user_id: str | None = None,
        session_id: str | None = None,
        *,
        confirmed: bool = False,
    ) -> Result[SkillResult, SkillError]:
        """Call a skill. Every failure comes back as an `Err`; only cancellation is raised.

        `confirmed=True` says that the user agreed to this call. It does not cover the skills
        that this one calls.
        """
        threads = StartedThreads()
        token = _running_call.set(SkillCall(user_id, session_id, self))
        tracking = thread_trackers.set((*thread_trackers.get(), threads))
        try:
            registration = self._check_access(name, user_id)
            registration.validate(params)
            definition = registration.definition
            ask = definition.requires_confirmation and confirmed is not True
            caller = Caller(user_id, session_id)
            async with self._gate.guard(definition, caller, threads) as recheck:
                if ask:
                    await require_confirmation(
                        self.confirm, Confirmation(name, params, user_id, session_id)
                    )
                    # Permissions and states may have changed while the user was deciding.
                    self._check_access(name, user_id)
                    await recheck()
                return Ok(await self._run(registration, params, user_id, threads))
        except SkillError as error:
            return Err(error)
        except FumehoodError as error:
            failure = SkillError(error.message, code=error.code, status=error.status)
            failure.__cause__ = error
            return Err(failure)
        except (Exception, SystemExit):
            # The text of an unplanned exception may hold a secret, so it goes to the log alone.
            logger.exception("The skill %s failed", name)
            message = f"The skill {name} failed unexpectedly. The host's log has the cause."
            return Err(SkillError(message, code="skill-crashed", status=500))
        finally:
            thread_trackers.reset(tracking)
            _running_call.reset(token)

    async def _run(
        self,
        registration: Registration,
        params: dict[str, Any],
        user_id: str | None,
        threads: StartedThreads,
    ) -> SkillResult:
        run = functools.partial(attempts.run, registration, params, threads, self.backoff_seconds)
        if self.cache is None or not registration.definition.cacheable:
            return await run()
        return await self.cache.get_or_run(registration.definition.name, params, user_id, run)

    def _check_access(self, name: str, user_id: str | None) -> Registration:
        registration = self.registry.resolve(name)
        missing = registration.definition.permissions
        if not missing or not self.enforce_permissions:
            return registration
        if self.permission_checker is None:
            reason = "and nothing here can grant it. Give the executor a permission_checker"
        elif user_id is None:
            reason = "and the call names no user. Pass a user_id"
        elif self.permission_checker.check(user_id, set(missing)):
            return registration
        else:
            missing = [
                p for p in missing if not self.permission_checker.check(user_id, {p})
            ] or missing
            reason = f"which {user_id!r} lacks. Ask the operator to grant it"
        raise SkillPermissionDeniedError(
            f"The skill {name} needs permission ({', '.join(missing)}), {reason}.", missing=missing
        )
