"""The library's warning, and the wording of its errors."""

import reprlib


class MovementWarning(UserWarning):
    """A unit or world is set up in a way that cannot do what it was asked."""


def refusal(label: str, wanted: str, value: object) -> str:
    return f"{label} must be {wanted}, not {reprlib.repr(value)}"
