"""Creeps share a Route, towers find them with `within`, and shots aim at the intercept."""

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import Appearance, RenderSystem

ROAD = [(0, 560), (400, 560), (400, 180), (880, 180), (880, 500), (1280, 500)]


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        em.add_systems()
        self.render = RenderSystem()
        esper.add_processor(self.render)
        self.route, self.creeps, self.towers = em.Route(ROAD), set[int](), list[em.Position]()
        self.stopped = self.leaked = 0
        self.until_volley = 0.0
        em.subscribe(em.ARRIVED, self.on_arrival)
        em.subscribe(em.FAILED, lambda event: esper.delete_entity(event.entity))  # Prey is gone.

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.towers.append(em.Position(x, y))
        esper.create_entity(self.towers[-1], Appearance("square", 28, arcade.color.SKY_BLUE))

    def on_update(self, delta_time: float) -> None:
        self.until_volley -= delta_time
        if self.until_volley <= 0:
            self.until_volley = 0.6
            look = Appearance("circle", 20, arcade.color.CORAL)
            self.creeps.add(
                esper.create_entity(em.Position(*ROAD[0]), em.Speed(140), self.route, look)
            )
            for tower in self.towers:
                self.fire(tower)
        esper.process(delta_time)

    def fire(self, tower: em.Position) -> None:
        if in_range := self.creeps.intersection(em.within(tower, 160).tolist()):
            chase = em.MoveTarget.following(min(in_range), radius=10, lead=True)
            esper.create_entity(em.Position(tower.x, tower.y), em.Speed(420), chase, Appearance())

    def on_arrival(self, event: em.Event) -> None:
        esper.delete_entity(event.entity)
        if event.entity in self.creeps:
            self.creeps.remove(event.entity)
            self.leaked += 1
        elif isinstance(event.order, em.MoveTarget) and event.order.entity in self.creeps:
            self.creeps.remove(event.order.entity)
            esper.delete_entity(event.order.entity)
            self.stopped += 1
        self.window.set_caption(f"{self.stopped} stopped, {self.leaked} got through")

    def on_draw(self) -> None:
        self.clear()
        arcade.draw_line_strip(ROAD, arcade.color.DIM_GRAY, 2)
        self.render.draw()


if __name__ == "__main__":
    arcade.Window(title="Click to build a tower").run(Game())
