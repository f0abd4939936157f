import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE, TEAL, gradient
from ..scene import Gesture, Point, Scene

CELL = 14.0
ROOM = 6  # Cells from one wall to the next.
ROWS, COLUMNS = 7, 15  # Of rooms.
COUNT = 120
RADIUS = 5.0

Room = tuple[int, int]


class Maze(Scene):
    """Bodies find their way through a maze, and think again when its walls change."""

    name = "maze"
    controls = "drag: draw walls     right drag: erase them     shift click: set the goal"
    legend = {"goal": GOLD}
    photo_time = 7.0

    def build(self) -> None:
        blocked = np.zeros((ROWS * ROOM + 1, COLUMNS * ROOM + 1), bool)
        blocked[::ROOM] = blocked[:, ::ROOM] = True
        self.grid = em.GridMap(blocked, CELL, origin=-0.5 * CELL * np.array(blocked.shape[::-1]))
        self.gates = self._carve()
        em.set_map(self.grid)

        speed, body = em.Speed(120), em.Body(RADIUS)
        self.units = [
            esper.create_entity(
                em.Position(
                    *self._centre((number % 3, number // 3 % 2)) + self.random.uniform(-26, 26, 2)
                ),
                em.Heading(0),
                speed,
                body,
                Appearance("circle", 2 * RADIUS, color),
            )
            for number, color in enumerate(gradient(COUNT, (BLUE, TEAL, GREEN)))
        ]
        self.goal = em.Position(0, 0)
        esper.create_entity(self.goal, Appearance("ring", 36, GOLD, layer=1))
        self.walking: set[int] = set()
        self.trips = 0
        for event in (em.ARRIVED, em.FAILED):
            em.subscribe(event, lambda done: self.walking.discard(done.entity))
        self.overlay = DebugOverlay(self.units[::31], targets=False, trail_seconds=1.5)

    def autoplay(self) -> None:
        if len(self.walking) < COUNT // 10:
            column = 0 if self.trips % 2 else COLUMNS - 1
            self._send(self._centre((int(self.random.integers(ROWS)), column)))
            self.trips += 1
        if self.every(2.0, first=2.0):
            gate = self.gates[self.random.integers(len(self.gates))]
            shut = not self.grid.blocked[self._cells_between(*gate)[0]]
            self._set_wall(*gate, shut)
            x, y = np.mean([self._centre(room) for room in gate], axis=0)
            self.ripple((x, y), ROSE if shut else GREEN, 44)

    def on_stroke(self, gesture: Gesture) -> None:
        if gesture.shift:
            return
        steps = 2 + int(2 * math.dist(gesture.start, gesture.end) / CELL)
        for point in np.linspace(gesture.start, gesture.end, steps):
            # The eraser is wider than the pen, to leave a gap that a body fits through.
            reach = (0.0,) if gesture.button == "left" else (-CELL, 0.0, CELL)
            for cell in [self.grid.cell_at(point + np.array([x, y])) for x in reach for y in reach]:
                if cell is not None:
                    self.grid.set_blocked(*cell, gesture.button == "left")

    def on_release(self, gesture: Gesture) -> None:
        if gesture.shift:
            self._send(gesture.end)

    def _send(self, point: Point) -> None:
        self.goal.x, self.goal.y = point
        self.walking = set(self.units)
        em.move(self.units, point)

    def _carve(self) -> list[tuple[Room, Room]]:
        """Join all rooms by a random tree. Returns gates: walls that never cut off a room."""
        walls = [
            ((row, column), (row + up, column + 1 - up))
            for row, column, up in np.ndindex(ROWS, COLUMNS, 2)
            if row + up < ROWS and column + 1 - up < COLUMNS
        ]
        regions, gates = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS), []
        for number in self.random.permutation(len(walls)):
            first, second = walls[number]
            if regions[first] != regions[second]:
                regions[regions == regions[first]] = regions[second]
                self._set_wall(first, second, False)
            elif self.random.random() < 0.35:
                gates.append((first, second))
        return gates

    def _set_wall(self, first: Room, second: Room, shut: bool) -> None:
        for cell in self._cells_between(first, second):
            self.grid.set_blocked(*cell, shut)

    def _cells_between(self, first: Room, second: Room) -> list[tuple[int, int]]:
        row, column, across = second[0] * ROOM, second[1] * ROOM, first[0] == second[0]
        return [(row + n, column) if across else (row, column + n) for n in range(1, ROOM)]

    def _centre(self, room: Room) -> Point:
        (left, bottom), (row, column) = self.grid.origin, room
        return left + CELL * (ROOM * (column + 0.5) + 0.5), bottom + CELL * (
            ROOM * (row + 0.5) + 0.5
        )
