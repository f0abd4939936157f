"""Fits numba's IR to a target whose addresses take 4 bytes.

numba compiles for this machine, and has already turned most fields into offsets that allow 8 bytes
for an address. So the IR keeps that layout: an address lies in the low half of 8 bytes.
"""

import re

# The type that an instruction makes room for, or steps through.
_SIZED = re.compile(
    r"(= (?:alloca|getelementptr(?: inbounds| nusw| nuw)*) )(.*?)(?=, (?:align|ptr [%@]))"
)
# One instruction for a whole structure would place its fields by the target's own rules.
_WHOLE = re.compile(r"(?:= load|^ *store) [\[{<][^%@]*\bptr\b[^%@]*[\]}>]", re.MULTILINE)


def with_wide_layout(ir: str) -> str:
    """Raises ValueError if the IR moves a structure of addresses in one piece."""
    if _WHOLE.search(ir):
        raise ValueError(
            "a helper returns an array or a record beside a flag or a narrow number, which "
            "WebAssembly would lay out differently: make that helper @inlined"
        )
    return _SIZED.sub(lambda found: found[1] + re.sub(r"\bptr\b", "i64", found[2]), ir)
