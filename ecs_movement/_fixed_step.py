"""A fixed time step."""

from typing import Any

import esper

from ecs_movement._checks import non_negative, number_in
from ecs_movement._units.world import current_world

_MOST_TICKS = 100_000  # In one call.
_rate = number_in(1e-3, 1e4, "from 0.001 to 10,000 ticks a second")
_seconds = number_in(1e-9, 1e12, "a positive number of seconds")
_PICKLED_AS = {f"_{name}": name for name in ("rate", "max_catch_up", "speed", "ticks_owed")}


class FixedStep:
    """Runs whole ticks of one length whatever the frame rate, so that a game replays exactly.

    After a stall it catches up by at most `max_catch_up` seconds of real time, or one tick, and
    drops the rest. `speed` multiplies the number of ticks, for fast-forward and slow motion.
    """

    _speed = 1.0  # For pickles from before it was an argument.

    def __init__(self, rate: float = 60, max_catch_up: float = 0.25, speed: float = 1.0) -> None:
        self.rate, self.max_catch_up, self.speed = rate, max_catch_up, speed
        self._ticks_owed = 0.0

    @property
    def rate(self) -> float:
        """Ticks a second."""
        return self._rate

    @rate.setter
    def rate(self, value: float) -> None:
        self._rate = _rate("FixedStep.rate", value)

    @property
    def max_catch_up(self) -> float:
        return self._max_catch_up

    @max_catch_up.setter
    def max_catch_up(self, value: float) -> None:
        self._max_catch_up = _seconds("FixedStep.max_catch_up", value)

    @property
    def speed(self) -> float:
        """Seconds of the game in each real second. 0 pauses it."""
        return self._speed

    @speed.setter
    def speed(self, value: float) -> None:
        self._speed = non_negative("FixedStep.speed", value)

    @property
    def alpha(self) -> float:
        """The fraction of a tick left over, from 0 to 1, for `RenderSystem.draw`."""
        return min(max(self._ticks_owed, 0.0), 1.0)

    def __getstate__(self) -> dict[str, Any]:
        return {_PICKLED_AS.get(name, name): value for name, value in vars(self).items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = {key: name for name, key in _PICKLED_AS.items()}
        vars(self).update({attributes.get(key, key): value for key, value in state.items()})

    def advance(self, dt: float, *args: object, **kwargs: object) -> int:
        """Call `esper.process` for each whole tick in `dt`, and return how many ran.

        Other arguments go to the processors. Afterwards `events` covers all of these ticks. It
        stops early if a handler switches or clears the world, or sets `speed` to 0.
        """
        most = max(self._max_catch_up * self._rate, 1.0)
        due = min(non_negative("FixedStep.advance dt", dt) * self._rate, most)
        self._ticks_owed += min(due * self._speed, _MOST_TICKS)
        world = current_world()
        world.event_log, world.keep_event_log = [], True
        ticks = 0
        try:
            # The slack stops rounding from holding back a tick that is due exactly now.
            while self._ticks_owed >= 1.0 - 1e-9 and self._speed and world.is_current():
                self._ticks_owed -= 1.0
                ticks += 1
                esper.process(1.0 / self._rate, *args, **kwargs)
        finally:
            world.keep_event_log = False
            if self._ticks_owed >= 1.0:
                self._ticks_owed %= 1.0
        return ticks
