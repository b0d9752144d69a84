"""The guard's report, as an exception."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    _Fault = Literal[
        "diverged", "not_finite", "in_a", "in_b", "in_out", "in_bias", "in_scalar", "in_b_scales"
    ]
_Axes = tuple[int, ...]

# By fulmen_fault.
_FAULTS: dict[int, _Fault] = {
    1: "diverged",
    2: "not_finite",
    3: "in_a",
    4: "in_b",
    5: "in_out",
    6: "in_bias",
    7: "in_b_scales",
}
_TRANSPOSED_FAULTS: dict[int, _Fault] = {**_FAULTS, 3: "in_b", 4: "in_a"}


class GuardError(ArithmeticError):
    """The guard found a wrong element in a result. There may be others."""

    __module__ = "fulmen"  # for tracebacks and pickles

    fault: _Fault
    """Those that start with "in_" say which argument brought in a NaN or an infinity."""
    index: _Axes
    """Of the element, in the result."""
    input_index: _Axes | None
    """Of the NaN or the infinity, in the operand that `fault` names."""
    value: float
    """Before the activation, as is `expected`."""
    expected: float
    divergence: float
    """Comparable with the tolerance; infinite unless the fault is "diverged"."""
    kernel: str


def _find_input(fault: _Fault, a: _Axes, b: _Axes, index: _Axes, step: int) -> _Axes | None:
    """What the result's element at `index` read from the faulty operand, at that step along k."""
    batch = list(index)
    col = (batch.pop(),) if len(b) > 1 else ()
    row = (batch.pop(),) if len(a) > 1 else ()
    if fault == "in_out":
        return index
    if fault == "in_bias":
        return col or row
    if fault == "in_b_scales":
        return col
    if fault not in ("in_a", "in_b"):
        return None
    shape, inner = (a, (*row, step)) if fault == "in_a" else (b, (step, *col))
    broadcast = (*batch, *inner)[-len(shape) :]
    return tuple(at if length > 1 else 0 for at, length in zip(broadcast, shape, strict=True))


def make_error(
    message: str,
    shapes: tuple[_Axes, _Axes, _Axes],
    position: int,
    step: int,
    fault_number: int,
    transposed: bool,
    has_finite_scalars: bool,
    findings: tuple[float, float, float, str],
) -> GuardError:
    """Called by the extension. The library saw matrices with batches folded in, or transposed."""
    a, b, result = shapes
    fault = (_TRANSPOSED_FAULTS if transposed else _FAULTS)[fault_number]
    if fault == "in_b_scales" and not has_finite_scalars:
        fault = "in_scalar"
    index = tuple(map(int, np.unravel_index(position, result)))
    input_index = _find_input(fault, a, b, index, step)
    if len(a) != 2 or len(result) != 2 or transposed:
        message += f"; in this call's axes, that is result{list(index)}"
        if input_index is not None:
            message += f", from {fault.removeprefix('in_')}{list(input_index)}"
    error = GuardError(message)
    error.fault, error.index, error.input_index = fault, index, input_index
    error.value, error.expected, error.divergence, error.kernel = findings
    return error
