"""Selecting, ordering and placing with the mouse and the keys."""

import math
from typing import Literal

import arcade
import esper
from arcade import key

import ecs_movement as em

from ...palette import GREEN, NIGHT, ORANGE, ROSE, WHITE
from ..game import Point, where
from ..view import GameView
from . import level, looks, pieces
from .pieces import BUILDING_SIZE, COST, Barracks, Building, Health, Worker
from .rules import Skirmish

_LEAST_DRAG = 6.0  # Less is a click by an unsteady hand.
_PROMPTS = {"attack": "Click where to attack.", "build": "Click where to build."}


class View(GameView[Skirmish]):
    goal = "Raze every red building."
    controls = (
        "click, drag: select     right click: move, gather, attack     A: attack-move     "
        f"B: barracks ({COST[Barracks]})     T: train"
    )
    field = (level.WIDTH, level.HEIGHT)

    def new_game(self) -> Skirmish:
        self._selected: list[int] = []
        self._drag_start: Point | None = None
        self._next_click: Literal["attack", "build"] | None = None
        self._notice = "Select your blue workers, and right-click the gold."
        game = Skirmish()
        self._ground = looks.ground(game.grid)
        self.sprites: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        return game

    def selected(self, *kinds: type) -> list[int]:
        """Those that are still alive, and have these components."""
        alive = filter(esper.entity_exists, self._selected)
        return [each for each in alive if esper.has_components(each, *kinds)]

    # Input

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        super().on_key_press(symbol, modifiers)
        if symbol == key.A and self.selected(em.Body):
            self._next_click = "attack"
        elif symbol == key.B:
            self._next_click = "build" if self.selected(Worker) else None
            self._notice = "" if self._next_click else "Select a worker first."
        elif symbol == key.T:
            queued = [self.game.economy.train(each) for each in self.selected(Building)]
            self._notice = "" if any(queued) else "That needs a finished building, and the gold."

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.pointer, point = (x, y), self.in_world(x, y)
        action, self._next_click, self._notice = self._next_click, None, ""
        if button == arcade.MOUSE_BUTTON_RIGHT and action is None:
            self.game.order(self.selected(), point)
        elif button != arcade.MOUSE_BUTTON_LEFT:
            return  # Which calls off an attack-move, or a building.
        elif action == "attack":
            self.game.order(self.selected(), point, fighting=True)
        elif action == "build":
            workers = self.selected(Worker)
            if not (workers and self.game.economy.build(workers[0], point)):
                self._notice = "That needs a worker, clear ground and the gold."
        else:
            self._drag_start = point

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button != arcade.MOUSE_BUTTON_LEFT or self._drag_start is None:
            return
        start, end, own = self._drag_start, self.in_world(x, y), self.game.player.tag
        if math.dist(start, end) >= _LEAST_DRAG:
            picked = em.in_rect(*start, *end, having=(own, em.Body)).tolist()
        else:
            piece = pieces.piece_at(end)
            picked = [piece] if piece and esper.has_component(piece, own) else []
        kept = self.selected() if modifiers & key.MOD_SHIFT else []
        self._selected, self._drag_start = sorted({*kept, *picked}), None

    # Drawing

    def draw_world(self, alpha: float) -> None:
        arcade.draw_sprite(self._ground)
        for x, y in em.positions(self.selected(em.Body), alpha=alpha).tolist():
            arcade.draw_circle_filled(x, y, 15, (*WHITE, 200), num_segments=20)
        looks.dress(self.sprites)
        self.render.interpolate(alpha)
        self.sprites.draw()
        if self.game.combat.shots:
            arcade.draw_lines(self.game.combat.shots, ORANGE, 2)
        for entity, health in esper.get_component(Health):
            if health.left < health.full:
                _draw_health(entity, health, alpha)
        for entity in self.selected(Building):
            arcade.draw_rect_outline(_square(where(entity)), WHITE, 3)
            if rally := esper.component_for_entity(entity, Building).rally:
                arcade.draw_circle_outline(*rally, 6, NIGHT, 2)
        pointer = self.in_world(*self.pointer)
        if self._next_click == "build":
            site = level.snap(pointer)
            arcade.draw_rect_outline(
                _square(site), GREEN if em.can_place(pieces.OUTLINE, site) else ROSE, 2
            )
        if self._drag_start:
            (left, right), (bottom, top) = map(sorted, zip(self._drag_start, pointer, strict=True))
            arcade.draw_lrbt_rectangle_outline(left, right, bottom, top, NIGHT)

    def status(self) -> str:
        player = self.game.player
        parts = [f"Gold {player.gold}", f"units {len(em.units(having=(player.tag, em.Body)))}"]
        for entity in self.selected(Building)[:1]:
            building = esper.component_for_entity(entity, Building)
            name, cost = building.trains.__name__.lower(), COST[building.trains]
            parts.append(f"T trains a {name} for {cost} ({building.queue} queued)")
        parts.append(_PROMPTS[self._next_click] if self._next_click else self._notice)
        return "     ".join(filter(None, parts))


def _draw_health(entity: int, health: Health, alpha: float) -> None:
    width = BUILDING_SIZE if esper.has_component(entity, Building) else 20
    x, y = em.positions(entity, alpha=alpha)[0] + (-width / 2, width / 2 + 3)
    arcade.draw_lbwh_rectangle_filled(x, y, width, 4, NIGHT)
    arcade.draw_lbwh_rectangle_filled(x, y, width * health.left / health.full, 4, GREEN)


def _square(centre: Point) -> arcade.Rect:
    return arcade.XYWH(*centre, BUILDING_SIZE, BUILDING_SIZE)
