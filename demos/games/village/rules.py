"""The level, the doors, and the postwoman with her letters and her pet."""

from pathlib import Path

import esper
import numpy as np

import ecs_movement as em

from ..game import Game, Ids, Point, where
from .villagers import Routines, Villager

WORLD = Path(__file__).parent / "assets" / "village.world"
SPEED, REACH = 150.0, 40.0
SUNSET = 75.0  # Seconds.
_PLAYER = 2  # Her layer, which is the only one that the zones notice.


class Awaiting:
    """A villager who has not had a letter yet."""


class Frog:
    pass


class Village(Game):
    def __init__(self) -> None:
        super().__init__()
        em.set_map(em.GridMap.from_tiled(WORLD, cell_size=32))  # The tiles' collision shapes.
        items = em.tiled_objects(WORLD, "Places")
        places = {item.name: item.position for item in items}
        routines = Routines(self, places)
        self.rooms: dict[int, em.TiledItem] = {}
        for item in items:
            at = em.Position(*item.position)
            if item.type == "room":
                self.rooms[esper.create_entity(at, _zone_of(item))] = item
            elif item.type == "door":
                # Orders lead through the Link. The player has none, so a Zone watches for her.
                link = em.Link(places[item.properties["to"]], one_way=True)
                esper.create_entity(at, link, _zone_of(item))
            elif item.type == "villager":
                esper.add_component(routines.create(item), Awaiting())
            elif item.type == "frog":
                habit = em.Wander(home=item.position, distance=60, pause=2)
                esper.create_entity(at, em.Speed(70), em.Body(7), habit, Frog())

        (x, y), self._drive = places["start"], em.Drive(0, 0)
        self._body = em.Body(11, avoid=False, layer=_PLAYER)
        speed = em.Speed(SPEED, acceleration=1400, braking=1400)
        self.player = esper.create_entity(em.Position(x, y), speed, self._body, self._drive)
        heel = em.MoveTarget.following(self.player, radius=45, stay=True)
        self.pet = esper.create_entity(em.Position(x - 30, y), em.Speed(170), em.Body(7), heel)
        self.room = next(iter(self.rooms.values()))
        self.hint = ""
        em.subscribe(em.ENTERED, self._on_entering)
        self.every(0.25, self._find_nearest)
        self.after(SUNSET, lambda: self.end("lost"))

    @property
    def awaiting(self) -> Ids:
        return em.units(having=Awaiting)

    def walk(self, direction: Point) -> None:
        self._drive.vx, self._drive.vy = SPEED * direction[0], SPEED * direction[1]

    def update(self, dt: float) -> None:
        for villager in em.within(where(self.player), REACH, having=Awaiting).tolist():
            esper.remove_component(villager, Awaiting)
            if not len(self.awaiting):
                self.hint = ""
                self.end("won")

    def _on_entering(self, event: em.Event) -> None:
        assert event.zone is not None
        if link := esper.try_component(event.zone, em.Link):
            esper.add_component(self.player, em.Position(*link.to))
        else:
            self.room = self.rooms[event.zone]

    def _find_nearest(self) -> None:
        """By the way that she would walk, through whichever doors."""
        if len(awaiting := self.awaiting):
            ways = em.path_lengths(where(self.player), em.positions(awaiting), body=self._body)
            villager = esper.component_for_entity(int(awaiting[np.argmin(ways)]), Villager)
            self.hint = f"{villager.name} is nearest, {ways.min() / 25:.0f} steps away"


def _zone_of(item: em.TiledItem) -> em.Zone:
    return em.Zone(item.points - item.position, mask=_PLAYER)
