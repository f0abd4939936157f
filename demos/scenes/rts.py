import io
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import DebugOverlay

from ..battlefield import (
    AIRCRAFT,
    BOATS,
    HEIGHT,
    INFANTRY,
    RIVER,
    ROADS,
    SKYWAY,
    TANKS,
    TROOPS,
    WIDTH,
    Troop,
    along,
    deploy,
    gaps_ahead,
    make_map,
    nearest_leg,
)
from ..palette import BLUE, GOLD, ORANGE, TEAL
from ..scene import Gesture, Point, Scene, where
from ..shapes import Arrowhead

# By key: the shape for a spacing and a number of units.
SHAPES: dict[str, Callable[[float, int], em.Shape]] = {
    "1": lambda spacing, count: em.Box(spacing),
    "2": lambda spacing, count: em.Box(spacing, columns=math.ceil(2 * math.sqrt(count))),
    "3": lambda spacing, count: Arrowhead(spacing),
    "4": lambda spacing, count: em.Box(spacing, columns=math.ceil(0.5 * math.sqrt(count))),
}
ROAD_SPEED = 70.0
BUILDING = em.Obstacle.rectangle(60, 40)
BASES = [(-1180.0, 470.0), (1180.0, -470.0), (-1190.0, -440.0), (1190.0, 440.0)]
_GATHERING = 150.0  # How far a new company reaches for its members, from the first of them.
_HINT = "Take command: select some troops, and send them over the river."


class Rts(Scene):
    """Infantry, tanks, aircraft and boats, in formation, through passes and over bridges."""

    name = "rts"
    controls = (
        "click, drag: select     right click: move     right drag: and face     shift: queue     "
        "1 to 4: shape     A: all     S: stop     B, X: build, raze     F5, F9: save, load"
    )
    legend = {"infantry": BLUE, "tanks": GOLD, "aircraft": ORANGE, "boats": TEAL}
    drag_marks = {"left": "box", "right": "arrow"}
    size = (WIDTH, HEIGHT)
    patience = 60.0
    photo_time = 10.0

    def build(self) -> None:
        em.set_map(make_map())
        self.status = _HINT
        self.troop_of: dict[int, Troop] = {}
        self.selected: set[int] = set()
        self.saved: tuple[bytes, dict[int, Troop], int] | None = None
        self.ticks = 0

        # 27 companies of 64, 23 platoons of 9, 12 flights of 5 and 5 boats make 2,000.
        posts = [
            post for road, n in zip(ROADS, (13, 17, 20), strict=True) for post in along(road, n)
        ]
        for number, (at, heading) in enumerate(posts):
            if number % 2 and number < 46:
                self._muster(TANKS, at, heading, "3" if number % 4 == 1 else "1")
            else:
                self._muster(INFANTRY, at, heading, "1")
        for at, heading in along(SKYWAY, 12):
            self._muster(AIRCRAFT, at, heading, "3")
        self._muster(BOATS, (0.0, 0.0), math.pi / 2, "4")
        for at in BASES:
            esper.create_entity(em.Position(*at), BUILDING)
        em.subscribe(em.ARRIVED, self._on_arrival)
        self.overlay = DebugOverlay([], circles=False, slots=False, trails=False)

    def _muster(self, troop: Troop, at: Point, heading: float, key: str) -> None:
        shape = _shape(key, troop, troop.company)
        turn = np.array(
            [[math.cos(heading), math.sin(heading)], [-math.sin(heading), math.cos(heading)]]
        )
        points = at + shape.offsets(troop.company) @ turn
        units = [troop.spawn(point, heading) for point in points]
        self.troop_of |= dict.fromkeys(units, troop)
        em.create_formation(units, shape, temporary=True)

    def visible_units(self) -> list[int]:
        return list(filter(esper.entity_exists, self.troop_of))

    # Playing itself

    def update(self) -> None:
        self.ticks += 1
        if self.ticks % 15 == 1:
            self._keep_distance()

    def _keep_distance(self) -> None:
        """A company on a road eases off when the one ahead is held up at a pass."""
        routes = esper.get_components(em.Route, em.Speed)
        speeds = {
            each: speed
            for each, (way, speed) in routes
            if way.repeat and not speed.minimum and len(way.points) > len(RIVER)
        }
        gaps = gaps_ahead(em.positions(speeds), em.headings(speeds))
        for speed, gap in zip(speeds.values(), gaps.tolist(), strict=True):
            speed.value = min(max(gap - 105, 10), ROAD_SPEED)

    def autoplay(self) -> None:
        if self.every(1.0):
            for anchor, formation in sorted(esper.get_component(em.Formation)):
                if not esper.has_component(anchor, em.Route) and formation.members:
                    self._patrol(anchor, self.troop_of[formation.members[0]])

    def _patrol(self, anchor: int, troop: Troop) -> None:
        """Join the nearest road."""
        roads = [SKYWAY] if troop.flying else [RIVER] if troop.floats else ROADS
        here = where(anchor)
        road = min(roads, key=lambda each: nearest_leg(each, here)[0])
        route = em.Route(road, repeat="loop", radius=120 if troop.flying else 30)
        route.index = nearest_leg(road, here)[1]
        em.stop(anchor)
        esper.add_component(anchor, route)

    def _on_arrival(self, event: em.Event) -> None:
        # Aircraft cannot stop, so they circle where they were sent.
        if esper.component_for_entity(event.entity, em.Speed).minimum > 0:
            em.move(event.entity, where(event.entity))
            esper.add_component(event.entity, em.Loiter("orbit"))

    # The player

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "right":
            self._order(gesture)
        else:
            kept = self.selected if gesture.shift else set()
            self._select(kept.union(self._units_under(gesture)))

    def on_key(self, key: str) -> None:
        if key in SHAPES:
            for anchor, troop in self._companies().items():
                formation = esper.component_for_entity(anchor, em.Formation)
                formation.shape = _shape(key, troop, len(formation.members))
        elif key == "A":
            self._select(self.troop_of)
        elif key == "S":
            for anchor, troop in self._companies().items():
                em.move(anchor, where(anchor)) if troop.flying else em.stop(anchor)
        elif key == "B":
            x, y = np.round(np.divide(self.pointer, 10)) * 10
            esper.create_entity(em.Position(x, y), BUILDING)
        elif key == "X":
            for building in em.within(self.pointer, 45, having=em.Obstacle).tolist():
                esper.delete_entity(building)
        elif key == "F5":
            self._save()
        elif key == "F9":
            self._load()

    def _units_under(self, gesture: Gesture) -> list[int]:
        """Those in a box, or the company of the one that was clicked."""
        if gesture.heading is not None:
            return list(em.in_rect(*gesture.start, *gesture.end, having=em.Body).tolist())
        near = em.within(gesture.end, 24, having=em.Body).tolist()
        if not near:
            return []
        anchor = _anchor_of(min(near, key=lambda unit: math.dist(where(unit), gesture.end)))
        return esper.component_for_entity(anchor, em.Formation).members

    def _select(self, units: Iterable[int]) -> None:
        self.selected = set(units)
        self._show_orders(
            each for each in set(map(_anchor_of, self.selected)) if not _is_endless(each)
        )
        counts = Counter(self.troop_of[unit] for unit in self.selected)
        listed = ", ".join(f"{troop.name} {counts[troop]:,}" for troop in TROOPS if counts[troop])
        self.status = f"selected: {listed}" if listed else _HINT

    def _show_orders(self, anchors: Iterable[int]) -> None:
        self.overlay.entities = shown = list(anchors)
        self.overlay.paths = len(shown) <= 12  # More would be a tangle, and slow to plan.

    def _companies(self) -> dict[int, Troop]:
        """The selection's anchors. Units selected without the rest of their company regroup."""
        anchor_of = {unit: _anchor_of(unit) for unit in sorted(self.selected)}
        whole = {
            anchor
            for anchor, count in Counter(anchor_of.values()).items()
            if count == len(esper.component_for_entity(anchor, em.Formation).members)
        }
        companies = {each: self.troop_of[unit] for unit, each in anchor_of.items() if each in whole}
        strays = [unit for unit, anchor in anchor_of.items() if anchor not in whole]
        for troop in TROOPS:
            units = [unit for unit in strays if self.troop_of[unit] is troop]
            for members in _gatherings(units, troop.company):
                shape = _shape("1", troop, 0)
                companies[em.create_formation(members, shape, temporary=True)] = troop
        return companies

    def _order(self, gesture: Gesture) -> None:
        companies = self._companies()
        if not companies:
            return
        self.ripple(gesture.start, TEAL, 50)
        self._show_orders(companies)
        for together in (INFANTRY, TANKS), (AIRCRAFT,), (BOATS,):
            anchors = [anchor for anchor, troop in companies.items() if troop in together]
            if not anchors:
                continue
            centres = em.positions(anchors)
            x, y = gesture.start - centres.mean(axis=0)
            heading = math.atan2(y, x) if gesture.heading is None else gesture.heading
            size = np.max([_footprint(anchor, companies[anchor]) for anchor in anchors], axis=0)
            points = deploy(centres, size, gesture.start, heading, together[0])
            for anchor, point in zip(anchors, points, strict=True):
                troop, flying = companies[anchor], companies[anchor].flying
                esper.component_for_entity(anchor, em.Speed).value = troop.speed
                queue = gesture.shift and not _is_endless(anchor)
                # Never on a rock, even for aircraft, and always on ground that the troop can cross.
                body = em.Body(troop.radius) if flying else troop.body()
                goal = em.nearest_free(point, body=body)[0]
                em.move(anchor, goal, heading=None if flying else heading, queue=queue)

    # Quick save

    def _save(self) -> None:
        file = io.BytesIO()
        em.save(file)
        self.saved = file.getvalue(), self.troop_of, self.ticks
        self.status = f"saved {len(self.saved[0]) // 1000} kB"

    def _load(self) -> None:
        if self.saved is None:
            self.status = "nothing to load: F5 saves"
            return
        data, troop_of, self.ticks = self.saved
        esper.clear_database()
        new_id = em.load(io.BytesIO(data))
        # The save holds movement alone. What the game knows of each unit goes by the new ids.
        self.troop_of = {new_id[unit]: troop for unit, troop in troop_of.items()}
        self.selected, self.overlay.entities, self.status = set(), [], "loaded"


def _shape(key: str, troop: Troop, count: int) -> em.Shape:
    return em.Wedge(troop.spacing) if troop.flying else SHAPES[key](troop.spacing, count)


def _gatherings(units: list[int], most: int) -> Iterator[list[int]]:
    """Groups of units that are near each other, as a march slows for a member who is far off."""
    left = np.array(units)
    while len(left):
        places = em.positions(left)
        gaps = np.linalg.norm(places - places[0], axis=1)
        near = np.flatnonzero(gaps <= _GATHERING)[:most]
        yield left[near].tolist()
        left = np.delete(left, near)


def _anchor_of(unit: int) -> int:
    return esper.component_for_entity(unit, em.FormationSlot).formation


def _footprint(anchor: int, troop: Troop) -> Any:
    """The depth and width of a company, with room round it."""
    formation = esper.component_for_entity(anchor, em.Formation)
    return np.ptp(formation.shape.offsets(len(formation.members)), axis=0) + troop.spacing + 14


def _is_endless(anchor: int) -> bool:
    route = esper.try_component(anchor, em.Route)
    return esper.has_component(anchor, em.Loiter) or bool(route and route.repeat)
