"""DebugOverlay: shows why units move as they do."""

import weakref

import numpy as np

from ecs_movement._checks import flag, fraction, integer_in, positive
from ecs_movement._formations.components import FormationSlot
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._movers.abilities import radii_in_use
from ecs_movement._navigation.navigator import get_map
from ecs_movement._poses.blending import Poses
from ecs_movement._store.selection import Entities, entity_list
from ecs_movement._store.store import Store
from ecs_movement._units.columns import IDLE, MARCH, POINT, STATION, Collider, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store
from ecs_movement.render._appearance import Look
from ecs_movement.render._lines import Colors, Lines
from ecs_movement.render._planned_paths import PlannedPaths
from ecs_movement.render._projecting import view_of
from ecs_movement.render._trails import Trail

_PLAIN_COLOR = (120, 220, 255)  # For a unit with no Appearance.
_MARK = 5.0  # The radius of a marker, in world units.
_limit = integer_in(1, 10_000, "from 1 to 10,000")


class DebugOverlay:
    """Draws turning circles, planned paths, targets, formation slots and trails.

    It shows `entities`, or all units, up to `limit` of them, oldest first. Each is drawn in the
    colour of its Appearance. `bodies` adds the outline of each Body. Every argument is also an
    attribute that can be changed at any time.
    """

    def __init__(
        self,
        entities: Entities | None = None,
        *,
        circles: bool = True,
        paths: bool = True,
        targets: bool = True,
        slots: bool = True,
        trails: bool = True,
        bodies: bool = False,
        trail_seconds: float = 3.0,
        limit: int = 200,
    ) -> None:
        self.entities = entities
        self.circles = flag("DebugOverlay.circles", circles)
        self.paths = flag("DebugOverlay.paths", paths)
        self.targets = flag("DebugOverlay.targets", targets)
        self.slots = flag("DebugOverlay.slots", slots)
        self.trails = flag("DebugOverlay.trails", trails)
        self.bodies = flag("DebugOverlay.bodies", bodies)
        self.trail_seconds, self.limit = trail_seconds, limit
        self._trails: weakref.WeakKeyDictionary[Store, Trail] = weakref.WeakKeyDictionary()
        self._planned = PlannedPaths()
        self._trail_in(synced_store())

    @property
    def entities(self) -> tuple[int, ...] | None:
        """Those to show, or None for all. Any that are deleted are passed over."""
        return self._entities

    @entities.setter
    def entities(self, value: Entities | None) -> None:
        listed = None if value is None else entity_list("DebugOverlay.entities", value)
        self._entities = None if listed is None else tuple(sorted(set(listed)))

    @property
    def trail_seconds(self) -> float:
        return self._trail_seconds

    @trail_seconds.setter
    def trail_seconds(self, value: float) -> None:
        self._trail_seconds = positive("DebugOverlay.trail_seconds", value)

    @property
    def limit(self) -> int:
        return self._limit

    @limit.setter
    def limit(self, value: int) -> None:
        self._limit = _limit("DebugOverlay.limit", value)

    def draw(self, alpha: float = 1.0) -> None:
        """Draw by the active camera, and projected as `draw_map` is. `alpha` blends two ticks."""
        alpha, store = fraction("DebugOverlay.draw alpha", alpha), synced_store()
        trail, rows = self._trail_in(store), self._rows(store)
        sketch = _Sketch(store, rows, alpha, self._planned)
        if self.trails:
            sketch.trails(trail)
        for part in ("circles", "bodies", "paths", "slots", "targets"):
            if getattr(self, part):
                getattr(sketch, part)()
        sketch.lines.draw(view_of(store, get_map()))

    def _rows(self, store: Store) -> Ints:
        rows = store.rows_with(Position)
        if self._entities is None:
            return rows[: self._limit]
        shown = np.isin(store.identities.array["entity"][rows], self._entities)
        return rows[shown][: self._limit]

    def _trail_in(self, store: Store) -> Trail:
        if store not in self._trails:
            self._trails[store] = Trail()
            store.feature(Poses).watch(self._sample)
        return self._trails[store]

    def _sample(self, store: Store, dt: float) -> None:
        if self.trails:
            self._trails[store].extend(store, self._rows(store), self._trail_seconds, dt)
        else:
            self._trails[store] = Trail()


class _Sketch:
    """One frame's lines, for some rows."""

    def __init__(self, store: Store, rows: Ints, alpha: float, planned: PlannedPaths) -> None:
        self.lines, self._planned = Lines(), planned
        self._store, self._rows, self._units = store, rows, store.table(Unit).array[rows]
        poses = store.feature(Poses).at(rows, alpha, facing=False)
        self._at, self._facing = poses[:, :2], poses[:, 2:]
        looks = store.table(Look).array[rows]
        self._colors: Colors = looks["color"].copy().view(np.uint8).reshape(-1, 4)[:, :3]
        self._colors[looks["half_size"] == 0.0] = _PLAIN_COLOR

    def trails(self, trail: Trail) -> None:
        points = np.concatenate([trail.points(self._store, self._rows), self._at[None]])
        fading = np.linspace(0.0, 0.6, len(points))[1:, None]
        self.lines.add(points[:-1], points[1:], self._colors, fading, 2.0)

    def circles(self) -> None:
        radii = radii_in_use(self._store, self._rows)
        turning, radii = radii > 0.0, radii[radii > 0.0]
        to_centre = _leftward(self._facing[turning]) * radii[:, None]
        for centres in (self._at[turning] + to_centre, self._at[turning] - to_centre):
            self.lines.add_circles(centres, radii, self._colors[turning], 0.28)

    def bodies(self) -> None:
        radii = self._store.table(Collider).array["radius"][self._rows]
        some = radii > 0.0
        self.lines.add_circles(self._at[some], radii[some], self._colors[some], 0.6, sides=24)

    def paths(self) -> None:
        # A slot moves with its formation, so the way to where it is now would mislead.
        ordered = ~np.isin(self._units["order"], (IDLE, MARCH, STATION))
        paths = self._planned.of(self._store, self._rows[ordered], self._at[ordered])
        if paths:
            starts = np.concatenate([path[:-1] for path in paths])
            ends = np.concatenate([path[1:] for path in paths])
            colors = self._colors[ordered].repeat([len(path) - 1 for path in paths], axis=0)
            self.lines.add(starts, ends, colors, 0.55, 1.2)

    def slots(self) -> None:
        slots = [self._store.held[row].get(FormationSlot) for row in self._rows.tolist()]
        members = np.array([slot is not None for slot in slots], bool)
        places = np.array([(slot.x, slot.y) for slot in slots if slot]).reshape(-1, 2)
        units, at, colors = self._units[members], self._at[members], self._colors[members]
        places += at - np.column_stack([units["x"], units["y"]])  # Blended as its member is.
        self.lines.add_circles(places, np.full(len(at), _MARK), colors, 0.6, sides=12)
        self.lines.add(at, places, colors, 0.25, 1.0)

    def targets(self) -> None:
        ordered = self._units["order"] >= POINT
        units, colors = self._units[ordered], self._colors[ordered]
        goals = np.column_stack([units["goal_x"], units["goal_y"]])
        for arm in (np.array([_MARK, _MARK]), np.array([_MARK, -_MARK])):
            self.lines.add(goals - arm, goals + arm, colors, 0.9, 1.5)
        wide = units["goal_radius"] > 0.0
        self.lines.add_circles(goals[wide], units["goal_radius"][wide], colors[wide], 0.4)


def _leftward(facing: Points) -> Points:
    return np.column_stack([-facing[:, 1], facing[:, 0]])
