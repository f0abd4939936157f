import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, TEAL, WHITE
from ..scene import Gesture, Scene, where

CIRCUIT = [(380, 130), (-380, 130), (-380, -130), (380, -130)]
BAYS = [(-34.0, 30.0), (-34.0, -30.0)]
SORTIE = 5.0  # Seconds between launches.


class Raider:
    pass


class Space(Scene):
    """Ships with inertia drift wide, while a carrier's turrets track them and its fighters dock."""

    name = "space"
    controls = "click: send the gold ship     right click: send the carrier"
    legend = {"yours": GOLD, "carrier": BLUE, "fighters": TEAL, "raiders": ROSE}
    photo_time = 7.5

    def build(self) -> None:
        self.carrier = esper.create_entity(
            em.Position(-200, -130),
            em.Heading(0),
            em.Speed(55, acceleration=25, braking=25),
            em.TurnRadius(120),
            em.Body(58, weight=50),
            Appearance("arrow", 120, BLUE),
        )
        self.turrets = [
            esper.create_entity(
                em.Position(0, 0),
                em.Attached(self.carrier, (x, 0)),
                em.Facing.ahead(rate=2.5),
                Appearance("tank", 22, WHITE),
            )
            for x in (18, -12)
        ]
        self.bay_of = {
            self._ship("triangle", TEAL, em.Attached(self.carrier, bay), thrust=260): bay
            for bay in BAYS
        }
        self.raiders = [self._ship("plane", ROSE, Raider(), em.Body(11)) for _ in range(3)]
        self.yours = self._ship("arrow", GOLD, em.Body(11))
        em.subscribe(em.ARRIVED, self._on_arrival)
        self.overlay = DebugOverlay([self.yours, *self.raiders, *self.bay_of], trail_seconds=2.5)

    def _ship(
        self, shape: str, color: tuple[int, int, int], *parts: object, thrust: float = 130
    ) -> int:
        return esper.create_entity(
            em.Position(*self.somewhere(150)),
            em.Heading(0),
            em.Speed(0.9 * thrust + 50, acceleration=thrust, braking=thrust, inertia=True),
            em.Facing.ahead(rate=6),
            Appearance(shape, 22, color),
            *parts,
        )

    def update(self) -> None:
        if self.every(0.25):
            foes = em.nearest(em.positions(self.turrets), 420, having=Raider).tolist()
            for turret, foe in zip(self.turrets, foes, strict=True):
                facing = em.Facing.towards(foe, rate=2.5) if foe else em.Facing.ahead(rate=2.5)
                esper.add_component(turret, facing)
        for number, raider in enumerate(self.raiders):
            if self.every(3.0, first=0.4 * number):
                em.move(raider, self.somewhere(130))
        for number, fighter in enumerate(self.bay_of):
            if self.every(SORTIE, first=1.0 + 2.5 * number) and esper.has_component(
                fighter, em.Attached
            ):
                esper.remove_component(fighter, em.Attached)
                raider = int(em.nearest(where(fighter), having=Raider)[0])
                esper.add_component(fighter, em.MoveTarget.following(raider, radius=35))

    def autoplay(self) -> None:
        if not any(esper.has_component(self.carrier, kind) for kind in (em.Route, em.MoveTarget)):
            esper.add_component(self.carrier, em.Route(CIRCUIT[::-1], repeat="loop", radius=120))
        if self.every(3.5):
            em.move(self.yours, self.somewhere(130))

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        em.move(self.yours if gesture.button == "left" else self.carrier, gesture.end)

    def _on_arrival(self, event: em.Event) -> None:
        fighter, order = event.entity, event.order
        if fighter not in self.bay_of or not isinstance(order, em.MoveTarget):
            return
        if order.entity == self.carrier:
            esper.add_component(fighter, em.Attached(self.carrier, self.bay_of[fighter]))
        else:
            self.ripple((order.x, order.y), TEAL, 30)
            esper.add_component(fighter, em.MoveTarget.following(self.carrier, radius=40))
