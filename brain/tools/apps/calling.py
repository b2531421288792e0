"""Sorts a call that raised: it did nothing, the server says that it failed, or nobody knows."""

from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from brain.core.errors import OutcomeUnknown
from brain.tools.action import Result, ToolError
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import Delivery, Stale

_NOT_RUN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)
_NO_ANSWER = (types.PARSE_ERROR, types.INVALID_REQUEST, types.REQUEST_TIMEOUT)  # the SDK's own, for a garbled answer


def failure_of(name: str, error: BaseException, delivery: Delivery, secrets: Secrets) -> Result:
    """Returns a failure that the server reported, and raises any other."""
    if delivery.copies == 0:
        if isinstance(error, SessionNotFoundError):
            raise Stale(f"{name} had ended its session, so nothing was done.")
        if delivery.status:
            cause = f"HTTP {delivery.status}: {cause_of(error, secrets)}"
            raise ToolError(f"{name} refused the call ({cause}), so nothing was done.")
        raise ToolError(f"{name} cannot be used right now, so nothing was done. The operator can see why.")
    if not isinstance(error, MCPError) or _is_no_answer(error) or delivery.status >= 400:
        cause = f"HTTP {delivery.status}" if delivery.status >= 400 else cause_of(error, secrets)
        raise OutcomeUnknown(f"{name} gave no answer ({cause}), so the call may or may not have taken effect.")
    if error.code in _NOT_RUN:
        raise ToolError(f"{name} refused the call: {secrets.line(error.message, 1000)}")
    return Result(secrets.line(error.message, 1000), failed=True)


def first_of(error: BaseException) -> BaseException:
    """Out of however many groups hold it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def cause_of(error: BaseException, secrets: Secrets) -> str:
    error = first_of(error)
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, ValueError):  # pydantic's text quotes pieces of the input, which could be of a secret
        return "a message that is not valid MCP"
    return secrets.line(str(error).partition("validation error")[0]) or type(error).__name__


def _is_no_answer(error: MCPError) -> bool:
    return (
        isinstance(error, ConnectionClosedError) or error.code in _NO_ANSWER or error.message.startswith("SSE stream")
    )
