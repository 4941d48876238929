"""The skill `math_calculate`, which does arithmetic."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from .arithmetic import MAX_LENGTH, ExpressionError, evaluate
from .host_skill import HostSkill


class Calculation(TypedDict):
    expression: str
    result: int | float


class MathSkill(HostSkill):
    """Does arithmetic, and runs no code."""

    name = "math_calculate"
    category = "utility"

    async def execute(
        self, expression: Annotated[str, Field(min_length=1, max_length=MAX_LENGTH)]
    ) -> Calculation:
        """Calculate an arithmetic expression. Integers are exact, and angles are in radians.

        Args:
            expression: Numbers, + - * / // % **, pi, e, and functions such as sqrt, log and sin.
        """
        try:
            return {"expression": expression, "result": evaluate(expression)}
        except ExpressionError as error:
            raise self._invalid("expression", str(error)) from None
