"""Isometric, staggered and hexagonal maps, against where the editor draws each tile."""

import itertools

import numpy as np
import pytest
from tiled_support import objects, save, shape, tiles, tileset

import ecs_movement as em

from_tiled = em.GridMap.from_tiled
COLUMNS, ROWS, WIDE, HIGH, SIDE = 5, 6, 64, 48, 20
SIZES = {"width": COLUMNS, "height": ROWS, "tilewidth": WIDE, "tileheight": HIGH}
ISOMETRIC = SIZES | {"orientation": "isometric"}
LAYOUTS = [ISOMETRIC] + [
    SIZES | {"orientation": kind, "staggeraxis": axis, "staggerindex": index, "hexsidelength": SIDE}
    for kind, axis, index in itertools.product(("staggered", "hexagonal"), "xy", ("odd", "even"))
]
every_layout = pytest.mark.parametrize(
    "layout", LAYOUTS, ids=lambda each: " ".join(map(str, list(each.values())[4:7]))
)
TALL = tileset(size=(WIDE, 100))


def middle(layout, row, column):
    """Of a tile's place, on the screen."""
    if layout["orientation"] == "isometric":
        return (column - row + ROWS) * WIDE / 2, (COLUMNS + ROWS - 1 - column - row) * HIGH / 2
    side, is_odd = SIDE * (layout["orientation"] == "hexagonal"), layout["staggerindex"] == "odd"
    if layout["staggeraxis"] == "x":
        down = row + 0.5 * (column % 2 == is_odd)
        return WIDE / 2 + column * (WIDE + side) / 2, (ROWS - down) * HIGH
    along = column + 0.5 + 0.5 * (row % 2 == is_odd)
    return along * WIDE, HIGH / 2 + (ROWS - 1 - row) * (HIGH + side) / 2


def is_wall(grid, on_screen):
    em.set_map(grid)
    points = grid.projection.to_world(on_screen)
    return (em.nearest_free(points, body=em.Body(0.01)) != points).any(axis=1)


@every_layout
@pytest.mark.heavy
def test_a_tile_blocks_its_own_place_however_tall_its_image(tmp_path, layout):
    gids = np.random.default_rng(1).integers(0, 2, (ROWS, COLUMNS))
    grid = from_tiled(save(tmp_path, tiles("Walls", gids), sets=[TALL], **layout), "Walls")
    middles = np.array([middle(layout, *place) for place in np.ndindex(gids.shape)])
    for offset in (0, 0), (30, 0), (-30, 0), (0, 22), (0, -22), (15, 11), (-15, -11):
        assert is_wall(grid, middles + offset).tolist() == gids.astype(bool).ravel().tolist()


@every_layout
def test_items_and_terrain_are_at_the_middles_of_the_places(level, layout):
    gids = np.random.default_rng(2).integers(1, 5, (ROWS, COLUMNS))
    source, seen = level(tiles("Floor", gids), sets=[TALL], **layout), []
    grid = from_tiled(source, where=lambda i: seen.append(i.position), terrain=lambda i: i.id + 1)
    middles = [middle(layout, *place) for place in np.ndindex(gids.shape)]
    assert sorted(map(tuple, grid.projection.to_screen(seen).round(6).tolist())) == sorted(middles)
    kinds = [grid.terrain[grid.cell_at(point)] for point in grid.projection.to_world(middles)]
    assert kinds == gids.ravel().tolist()
    assert np.count_nonzero(~grid.blocked) >= gids.size
    if layout["orientation"] != "hexagonal":
        assert (grid.cell_size, np.count_nonzero(~grid.blocked)) == (HIGH, gids.size)
    with pytest.raises(ValueError, match="'Floor' seems to hold the floor"):
        from_tiled(source, "Floor")


@every_layout
@pytest.mark.heavy
def test_collision_shapes_are_where_the_image_shows_them(tmp_path, layout):
    sheet = tileset([shape(10, 80, 20, 10)], size=(WIDE, 100))
    grid = from_tiled(save(tmp_path, tiles("Trees", {(3, 2): 1}), sets=[sheet], **layout))
    centre = np.add(middle(layout, 3, 2), (20 - WIDE / 2, 15 - HIGH / 2))
    corners = np.array([(10, 5), (-10, 5), (10, -5), (-10, -5)])
    assert is_wall(grid, centre + 0.95 * corners).all()
    assert not is_wall(grid, centre + 1.05 * corners).any()


@every_layout
def test_an_infinite_map_grows_to_hold_its_tiles(tmp_path, layout):
    layers = tiles("Walls", {(-19, -3): 1, (8, 20): 1}), tiles("Floor", {(0, 0): 1})
    path = save(tmp_path, *layers, infinite=True, **layout)
    grid = from_tiled(path, "Walls")
    for place, expected in ((-19, -3), True), ((8, 20), True), ((0, 0), False):
        cell = grid.cell_at(grid.projection.to_world(middle(layout, *place)))
        assert grid.blocked[cell] == expected


def test_isometric_objects_run_along_the_tiles_and_turn_on_the_screen(level):
    things = [
        shape(HIGH, 2 * HIGH, 2 * HIGH, HIGH),
        shape(HIGH, HIGH, polyline=[(0, 0), (HIGH, HIGH)], rotation=90),
        shape(3 * HIGH, 4 * HIGH, WIDE, 100, gid=1),
    ]
    source = level(objects("Things", *things), sets=[TALL], **ISOMETRIC)
    grid = from_tiled(source, where=lambda item: item.id != 2)
    assert np.argwhere(grid.blocked[::-1]).tolist() == [[2, 1], [2, 2], [3, 2]]
    _, line, tree = em.tiled_objects(source)
    start, end = grid.projection.to_screen(line.points)
    assert end - start == pytest.approx([-HIGH, 0])
    assert grid.projection.to_screen(tree.position) == pytest.approx(middle(ISOMETRIC, 3, 2))


def test_a_tileset_with_an_isometric_grid_has_its_shapes_on_the_slant(level):
    slanted = {"orientation": "isometric", "width": WIDE, "height": HIGH}
    sheet = tileset([shape(0, 0, HIGH / 2, HIGH)], size=(WIDE, 100), grid=slanted)
    source = level(tiles("Walls", {(1, 2): 1}), sets=[sheet], **ISOMETRIC)
    blocked = from_tiled(source, cell_size=HIGH / 2).blocked
    assert np.argwhere(blocked[::-1]).tolist() == [[2, 4], [3, 4]]


@pytest.mark.parametrize(
    ("flags", "degrees"), [(0x20000000, 60), (0x10000000, 120), (3 << 28, 180)]
)
@pytest.mark.heavy
def test_hexagons_turn_by_sixths(tmp_path, flags, degrees):
    sheet, layout = tileset([shape(50, 22, 4, 4)], size=(WIDE, HIGH)), LAYOUTS[-1]
    grid = from_tiled(save(tmp_path, tiles("Walls", {(2, 2): 1 | flags}), sets=[sheet], **layout))
    angles = np.radians(np.arange(0, 360, 60))
    ring = middle(layout, 2, 2) + 20 * np.column_stack([np.cos(angles), -np.sin(angles)])
    assert np.flatnonzero(is_wall(grid, ring)).tolist() == [degrees // 60]


def test_slanted_maps_lie_side_by_side_in_the_world(tmp_path):
    start = objects("Things", shape(HIGH, HIGH, point=True))
    one, two = (save(tmp_path, start, name=name, **ISOMETRIC) for name in "ab")
    source = {one: (0, 0), two: (COLUMNS * HIGH, 0)}
    grid = from_tiled(source)
    assert (grid.blocked.shape, grid.blocked.any()) == ((ROWS, 2 * COLUMNS), False)
    found = [item.position for item in em.tiled_objects(source)]
    assert np.allclose(found, np.multiply([(1, ROWS - 1), (COLUMNS + 1, ROWS - 1)], HIGH))
    corners = grid.projection.to_screen([(0, 0), (2 * COLUMNS * HIGH, 0)])
    assert corners.min(axis=0) == pytest.approx([0, 0])
    with pytest.raises(ValueError, match="another slant"):
        from_tiled({one: (0, 0), save(tmp_path, start): (500, 0)})
