"""Whether the user's code unpacks a result, as in ``C, order = confusionmat(a, b)``.

MATLAB tells a function how many outputs are wanted. Python does not, so a forgotten ``nargout``
would unpack the rows of the first output. Only the caller's bytecode shows this.
"""

import dis
import functools
import inspect
import sys
from types import CodeType, FrameType
from typing import NamedTuple

from mlcompat.core.notices import warn

_SKIPPED = {dis.opmap["CACHE"], dis.opmap["EXTENDED_ARG"]}
_TO_TARGETS = {dis.opmap["UNPACK_SEQUENCE"], dis.opmap["UNPACK_EX"]}
_BY_STAR = {dis.opmap["LIST_EXTEND"], dis.opmap["CALL_FUNCTION_EX"]}


class _Call(NamedTuple):
    """A call without ``nargout`` whose result is unpacked at once."""

    name: str
    is_attribute: bool
    targets: int


def is_unpacking(frame: FrameType) -> bool:
    """Tell whether a frame is running ``a, b = value`` or ``*value``."""
    return frame.f_code.co_code[frame.f_lasti] in _TO_TARGETS | _BY_STAR


def warn_of_forgotten_nargout(available: int) -> None:
    """Warn if the first of the ``available`` outputs is about to be taken for several."""
    frame, ours = sys._getframe(1), []
    while frame.f_globals.get("__name__", "").startswith("mlcompat."):
        if frame.f_back is None or not _passes_outputs_on(frame.f_code):
            return
        ours.append(frame)
        frame = frame.f_back
    if _next_operation(frame) not in _TO_TARGETS:
        return
    call = _unpacked_call(frame.f_code, frame.f_lasti)
    if call and 1 < call.targets <= available and _leads_to(call, frame, ours):
        warn(
            f"{call.name} returns only its first output, which this line splits into "
            f"{call.targets} parts. Pass nargout={call.targets} for {call.targets} outputs, "
            "or nargout=1 if you mean to split the first."
        )


def _passes_outputs_on(code: CodeType) -> bool:
    """Tell a function that takes ``nargout``, or a wrapper, from one that uses the result."""
    return "nargout" in code.co_varnames + code.co_cellvars or "<locals>" in code.co_qualname


def _next_operation(frame: FrameType) -> int:
    code, offset = frame.f_code.co_code, frame.f_lasti + 2
    while offset < len(code) - 2 and code[offset] in _SKIPPED:
        offset += 2
    return code[min(offset, len(code) - 2)]


@functools.lru_cache(maxsize=64)
def _unpacked_call(code: CodeType, offset: int) -> _Call | None:
    """Read the call at an offset; give None if it may state ``nargout``, or has no plain name."""
    steps = [step for step in dis.get_instructions(code) if step.opcode not in _SKIPPED]
    *earlier, call = (step for step in steps if step.offset <= offset)
    unpack = steps[len(earlier) + 1]
    targets = unpack.argval
    if unpack.opname == "UNPACK_EX":  # Its argument counts the targets before and after the star.
        targets = sum(divmod(targets, 256)) + 1
    for step in reversed(earlier):
        if step.opname == "DICT_MERGE" or "nargout" in step.argrepr.lower():
            return None
        # Python 3.11 leaves the names of keywords out of argrepr.
        if step.opname == "KW_NAMES" and "nargout" in str(code.co_consts[step.arg or 0]).lower():
            return None
        if step.opname.startswith("LOAD_") and _opens(step.positions, call.positions):
            return _Call(str(step.argval), step.opname in ("LOAD_ATTR", "LOAD_METHOD"), targets)
    return None


def _opens(part: dis.Positions | None, whole: dis.Positions | None) -> bool:
    """Tell whether a stretch of source begins a longer one, as a function's name begins a call."""
    if part is None or whole is None or part == whole:
        return False
    return (part.lineno, part.col_offset) == (whole.lineno, whole.col_offset)


def _leads_to(call: _Call, caller: FrameType, ours: list[FrameType]) -> bool:
    """Rule out searches, and go-betweens that have no frame, such as ``list(map(...))``."""
    if any(frame.f_locals.get("nargout", 1) != 1 for frame in ours):
        return False
    if call.is_attribute:
        is_method = any(frame.f_code.co_name == call.name for frame in ours)
        return is_method or call.name in sys.modules["mlcompat"].__all__
    function = caller.f_locals.get(call.name, caller.f_globals.get(call.name))
    return inspect.isfunction(function) or inspect.ismethod(function)
