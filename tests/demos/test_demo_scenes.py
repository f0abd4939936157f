"""Every scene plays by itself and answers the mouse, with no window."""

import re
from pathlib import Path

import esper
import numpy as np
import pytest
import shapely
from shapely import LineString, Point, Polygon, affinity

import ecs_movement as em
import ecs_movement_demos
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scene import Gesture
from ecs_movement_demos.scenes import SCENES, hamlet

every_scene = pytest.mark.parametrize("kind", SCENES.values(), ids=SCENES)


def snapshot():
    units = em.units().tolist()
    return dict(zip(units, map(tuple, em.positions(units)), strict=True))


def gesture(scene, start, end=None, button="left", shift=False):
    """What the window sends for a click or a drag."""
    scene.attend()
    scene.on_stroke(Gesture(start, start, button, shift))
    if end:
        scene.on_stroke(Gesture(start, end, button, shift))
    scene.on_release(Gesture(start, end or start, button, shift))


@every_scene
def test_a_scene_keeps_moving_and_stays_in_view(kind):
    with Playback(kind) as playback:
        for _ in range(1 if playback.unit_count > 1000 else 6):
            before = snapshot()
            playback.run(5)
            after = snapshot()
            assert after != before
            in_view = (np.abs(list(after.values())) < 0.55 * np.array(kind.size)).all(axis=1)
            assert in_view.mean() > 0.8


@every_scene
def test_a_scene_answers_the_mouse(kind):
    def after_playing(*gestures):
        with Playback(kind) as playback:
            playback.scene.attend()
            for each in gestures:
                gesture(playback.scene, *each)
            playback.run(0.5)
            return snapshot(), em.get_map() and em.get_map().blocked.tobytes()

    if kind.name == "rts":
        played = after_playing(((-5000, -5000), (5000, 5000)), ((0, 0), None, "right"))
    else:
        played = after_playing(((-380, 30), (-380, 200)))
    assert played != after_playing()


@every_scene
def test_no_input_breaks_a_scene(kind):
    random = np.random.default_rng(1)
    with Playback(kind) as playback:
        for key in [*"123456AXKHSC", "F9", "F5", "F9", "X", "", "LSHIFT"]:
            start, end = map(tuple, random.uniform(-0.7, 0.7, (2, 2)) * kind.size)
            dragged, right, shift = random.random(3) < 0.5
            gesture(
                playback.scene, start, end if dragged else None, "right" if right else "left", shift
            )
            playback.scene.on_key(key)
            playback.run(0.05)
        assert np.isfinite(list(snapshot().values())).all()


def test_the_army_can_be_wiped_out_and_raised_again():
    with Playback(SCENES["army"]) as playback:
        playback.scene.attend()
        for point in snapshot().values():
            gesture(playback.scene, point, button="right")
        playback.run(15)
        playback.scene.on_key("A")
        gesture(playback.scene, (0, 0))
        playback.run(10)
        assert np.abs(list(snapshot().values())).max() < 200


def test_the_demos_use_public_names_only():
    sources = list(Path(ecs_movement_demos.__file__).parent.rglob("*.py"))
    assert len(sources) > len(SCENES)
    for source in sources:
        assert not re.search(r"(?<!self)\._[a-z]|import _", source.read_text()), source


def test_the_arenas_hero_walks_one_way_and_aims_another():
    with Playback(SCENES["arena"]) as playback:
        scene = playback.scene
        scene.held_keys.add("W")
        scene.pointer = (-9000, 0)
        playback.run(0.5)
        assert em.velocities(scene.hero)[0] == pytest.approx((0, 190))
        assert abs(em.facings(scene.hero)[0]) == pytest.approx(np.pi, abs=0.05)
        scene.held_keys.clear()
        playback.run(30)
        assert scene.kills > 20


def test_everyone_crosses_the_hamlet_and_nobody_enters_a_wall():
    with Playback(SCENES["hamlet"]) as playback:
        scene, walls = playback.scene, []
        for _, (at, heading, obstacle) in esper.get_components(
            em.Position, em.Heading, em.Obstacle
        ):
            if len(obstacle.points) > 3:  # The houses and the barn.
                turned = affinity.rotate(Polygon(obstacle.points), heading.angle, (0, 0), True)
                walls.append(affinity.translate(turned, at.x, at.y))
        walls += [Point(centre).buffer(radius, 64) for centre, radius in hamlet.TREES]
        walls += [LineString(points).buffer(width / 2 + 1e-9) for points, width in hamlet.FENCES]
        walls = shapely.union_all(walls)
        radii = [esper.component_for_entity(unit, em.Body).radius for unit in scene.units]
        trail = []
        while playback.events["ARRIVED"] < len(scene.units):
            assert scene.time < 40
            playback.run(1 / 60)
            trail.append(em.positions(scene.units))
        assert not playback.events["FAILED"] and (trail[-1][:, 0] > 480).all()
        assert (shapely.distance(shapely.points(trail), walls) > np.subtract(radii, 0.01)).all()
