"""Works out an arithmetic expression, in time bounded by its length."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

Number: TypeAlias = int | float

MAX_LENGTH = 1000
MAX_DIGITS = 3000  # Python's JSON readers refuse integers of over 4,300 digits.
_TOO_LARGE = 10**MAX_DIGITS


class ExpressionError(ValueError):
    """The expression is not arithmetic, or has no value. Show the text to its author."""


def _power(base: Number, exponent: Number) -> Number:
    if not (isinstance(base, int) and isinstance(exponent, int) and exponent >= 0):
        return math.pow(base, exponent)
    if (abs(base).bit_length() - 1) * exponent > _TOO_LARGE.bit_length():
        raise OverflowError
    power: int = base**exponent
    return power


def _factorial(n: int) -> int:
    if n > MAX_DIGITS:
        raise OverflowError
    return math.factorial(n)


def _choices(count: Callable[[int, int], int], n: int, k: int, steps: int) -> int:
    # Both counts are at least (n / steps) ** steps, and at least 2 ** (steps - 1).
    if 0 < steps <= n and steps * max(1, math.log2(n // steps)) > _TOO_LARGE.bit_length() + 1:
        raise OverflowError
    return count(n, k)


def _round(number: Number, digits: int | None = None) -> Number:
    if isinstance(digits, int):
        # Rounding an integer to -n digits builds 10 ** n. Past the cap, the answer stays the same.
        digits = max(digits, -MAX_DIGITS - 1)
    return round(number, digits)


def _lcm(*numbers: int) -> int:
    multiple = 1
    for number in numbers:
        _checked(multiple := math.lcm(multiple, number))
    return multiple


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_FROM_MATH = (
    "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh degrees radians "
    "hypot floor ceil trunc gcd isqrt"
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "abs": abs,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "ln": math.log,
    "round": _round,
    "pow": _power,
    "lcm": _lcm,
    "factorial": _factorial,
    "comb": lambda n, k: _choices(math.comb, n, k, min(k, n - k)),
    "perm": lambda n, k: _choices(math.perm, n, k, k),
}


def evaluate(expression: str) -> Number:
    """Return the expression's value, or raise `ExpressionError`."""
    if len(expression) > MAX_LENGTH:
        raise ExpressionError(f"it is over {MAX_LENGTH} characters long")
    # As text, so that ^ binds as tightly as a power does.
    source = " ".join(expression.replace("^", "**").split())
    try:
        if "#" in source:
            raise SyntaxError("# has no meaning here")
        return _value(ast.parse(source, mode="eval").body)
    except ExpressionError:
        raise
    except (SyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "invalid character"
        raise ExpressionError(f"it cannot be read as arithmetic ({cause})") from None
    except (RecursionError, MemoryError):
        raise ExpressionError("it is nested too deeply") from None


def _value(node: ast.expr) -> Number:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return _apply(node, operator.pos, [number])
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _apply(node, _OPERATORS[type(op)], [_value(operand)])
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _apply(node, _OPERATORS[type(op)], [_value(left), _value(right)])
        case ast.Call(ast.Name(id=name), arguments, []) if name in FUNCTIONS:
            return _apply(node, FUNCTIONS[name], [_value(argument) for argument in arguments])
    raise ExpressionError(
        f"{_shown(node)} is not supported; use numbers, + - * / // % **, "
        f"{', '.join(_CONSTANTS)} and the functions {', '.join(sorted(FUNCTIONS))}"
    )


def _apply(node: ast.expr, function: Callable[..., Any], arguments: list[Number]) -> Number:
    try:
        return _checked(function(*arguments))
    except OverflowError:
        cause = f"is too large (integers stop at {MAX_DIGITS} digits, and floats near 1e308)"
    except ZeroDivisionError:
        cause = "divides by zero"
    except ValueError:
        cause = "has no real value"
    except TypeError:
        cause = "has the wrong number of arguments, or a float where an integer is needed"
    raise ExpressionError(f"{_shown(node)} {cause}")


def _checked(number: Number) -> Number:
    if not abs(number) < _TOO_LARGE:  # Infinity and NaN fail this too.
        raise OverflowError
    return number


def _shown(node: ast.expr) -> str:
    return repr(ast.unparse(node)[:80])
