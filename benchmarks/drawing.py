"""The CPU's share of a frame: Appearance beside arcade sprites. It needs OpenGL."""

import math
import os
import sys
from collections.abc import Iterator

import esper
import numpy as np
from harness import DT, Result, race, report, seconds

import ecs_movement as em
from ecs_movement._units.world import synced_store
from ecs_movement.render import Appearance, RenderSystem, SpriteLink
from ecs_movement.render._appearance import Shapes
from ecs_movement.render._shapes import SHAPE_SHADER
from ecs_movement.testing import fresh_world

COUNT = 10_000


def measure() -> Iterator[Result]:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["ARCADE_HEADLESS"] = "True"
    import arcade

    window = arcade.Window(200, 200, visible=False)
    sprites = arcade.SpriteList()
    sprites.extend(arcade.SpriteSolidColor(8, 8) for _ in range(COUNT))
    with fresh_world():
        look, render = Appearance(), RenderSystem()
        units = [
            esper.create_entity(
                em.Position(x, y), em.Heading(0), em.Speed(50), em.TurnRate(0.1), look
            )
            for x, y in np.random.default_rng(1).uniform(0, 1000, (COUNT, 2)).tolist()
        ]
        em.move(units, (-1e6, 0))

        # Each entrant ends with its data in a GL buffer. What the GPU then does is left out,
        # since a software renderer would charge it to the CPU.
        def shapes() -> float:
            esper.process(DT)
            return seconds(lambda: SHAPE_SHADER.upload(synced_store().feature(Shapes).pack(0.5)))

        def by_hand() -> float:
            esper.process(DT)
            # The game has its numbers ready, as plain floats.
            poses = np.column_stack([em.positions(units), em.headings(units)]).tolist()

            def update() -> None:
                for sprite, (x, y, heading) in zip(sprites, poses, strict=True):
                    sprite.position = x, y
                    sprite.angle = -math.degrees(heading)
                sprites.write_sprite_buffers_to_gpu()

            return seconds(update)

        def linked() -> float:
            esper.process(DT)
            return seconds(lambda: (render.process(), sprites.write_sprite_buffers_to_gpu()))

        ours, peer = race(shapes, by_hand, rounds=40)
        work = "units, preparing a frame"
        yield Result(f"{COUNT:,} Appearance {work}", ours, "updating sprites", peer, at_least=50)
        for unit, sprite in zip(units, sprites, strict=True):
            esper.add_component(unit, SpriteLink(sprite))
        ours, peer = race(linked, by_hand, rounds=40)
        yield Result(f"{COUNT:,} SpriteLink {work}", ours, "updating sprites", peer, at_least=3)

        def with_a_spawn() -> float:
            esper.delete_entity(units.pop(0), immediate=True)
            sprites.append(sprite := arcade.SpriteSolidColor(8, 8))
            moving = em.Heading(0), em.Speed(50), em.TurnRate(0.1), em.MoveTarget(-1e6, 0)
            units.append(esper.create_entity(em.Position(0, 0), *moving, SpriteLink(sprite)))
            return linked()

        def between_ticks() -> float:
            linked()
            return seconds(lambda: (render.interpolate(0.5), sprites.write_sprite_buffers_to_gpu()))

        changing, blending, peer = race(with_a_spawn, between_ticks, by_hand)
        yield Result("The same, with a spawn and a deletion", changing, "updating sprites", peer)
        yield Result("Drawing them between two ticks", blending, "updating sprites", peer)
        em.stop(units)
        yield Result("The same, at rest", race(linked)[0], "under way", ours)
    window.close()


if __name__ == "__main__":
    report(measure())
