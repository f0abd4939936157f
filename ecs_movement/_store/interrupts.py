"""Holds back Ctrl-C, and the like, while the world is half changed.

Python runs a signal's handler between any two lines, where it may raise or save the game. So for
the length of a tick or a sync, each handler is swapped for one that only notes the signal. A second
signal is not held back, so that a long tick can still be stopped.
"""

import _signal  # type: ignore[import-not-found]  # The wrappers in `signal` cost ten times as much.
import signal
from collections.abc import Callable
from functools import wraps
from threading import get_ident, main_thread
from types import FrameType
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SIGNALS = [int(getattr(signal, n)) for n in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, n)]

_handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}  # The game's, while swapped out.
_noted: list[int] = []
_holder = 0  # The main thread, while it holds signals back.


def hold() -> None:
    global _holder
    if _holder or (thread := get_ident()) != main_thread().ident:  # Handlers run only there.
        return
    _holder = thread
    for number in _SIGNALS:
        handler = _signal.getsignal(number)
        if handler and handler is not _note and callable(handler):
            _handlers[number] = handler
            try:
                _signal.signal(number, _note)
            except ValueError:  # Nor do they run in a subinterpreter.
                break


def release() -> None:
    """Give the handlers back, and call any whose signal came. It may raise what they raise."""
    global _holder
    if _holder == get_ident():
        try:
            for number, handler in _handlers.items():
                if _signal.getsignal(number) is _note:
                    _signal.signal(number, handler)
        finally:
            _holder = 0
            if _noted:
                number = _noted.pop()
                _handlers[number](number, None)


def _note(number: int, frame: FrameType | None) -> None:
    if _holder and not _noted:
        _noted.append(number)
        return
    try:
        release()
    finally:
        _handlers[number](number, frame)


def uninterrupted(function: Callable[P, T]) -> Callable[P, T]:
    """For a call that changes the world in several steps."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if _holder:
            return function(*args, **kwargs)
        try:
            hold()
            return function(*args, **kwargs)
        finally:
            release()

    return call
