"""GridMap.from_tiled. Cells are written as Tiled shows them: (row from the top, column)."""

import itertools
import math
import sys

import numpy as np
import pytest
from tiled_support import (
    FLIP_X,
    FLIP_Y,
    HAS_ZSTD,
    SWAP,
    block,
    cells,
    group,
    layer,
    objects,
    save,
    shape,
    templated,
    tiles,
    tileset,
)

import ecs_movement as em

from_tiled = em.GridMap.from_tiled
SQUARE = [(0, 0), (64, 0), (64, 64), (0, 64)]


OBJECTS = {
    "ellipse": (shape(32, 32, 64, 64, ellipse=True), block((1, 2), (1, 2))),
    "circle": (
        shape(0, 0, 256, 256, ellipse=True),
        block(range(8), range(8)) - block((0, 7), (0, 7)),
    ),
    "turned rectangle": (shape(64, 32, 192, 32, rotation=90), block(range(1, 7), [1])),
    "triangle": (shape(0, 0, polygon=[(0, 0), (64, 0), (0, 64)]), {(0, 0), (0, 1), (1, 0)}),
    "L": (
        shape(16, 16, polyline=[(0, 0), (0, 96), (96, 96)]),
        block(range(4), [0]) | block([3], range(4)),
    ),
    "U": (
        shape(16, 16, polyline=[(0, 0), (0, 96), (96, 96), (96, 0)]),
        block(range(4), (0, 3)) | block([3], range(4)),
    ),
    "line on a grid line": (shape(32, 64, polyline=[(0, 0), (64, 0)]), block((1, 2), (1, 2))),
    "line turned onto a grid line": (
        shape(64, 0, polyline=[(0, 0), (96, 0)], rotation=90),
        block(range(3), (1, 2)),
    ),
    "flat rectangle": (shape(64, 0, 0, 32), {(0, 1), (0, 2)}),
    "partly off the map": (shape(-500, -500, 540, 510), {(0, 0), (0, 1)}),
    "hidden": (shape(0, 0, 32, 32, visible=False), {(0, 0)}),
    "point": (shape(40, 40, point=True), set()),
    "text": (shape(40, 40, 64, 64, text={"text": "Keep out"}), set()),
    "tile": (shape(32, 64, 64, 32, gid=1), {(1, 1), (1, 2)}),
    "turned tile": (shape(32, 64, 64, 32, gid=1 | FLIP_X, rotation=90), {(2, 1), (3, 1)}),
    "capsule": (
        shape(0, 0, 256, 256, capsule=True),
        block(range(8), range(8)) - block((0, 7), (0, 7)),
    ),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_each_kind_of_object(level, name):
    thing, expected = OBJECTS[name]
    assert cells(from_tiled(level(objects("Walls", thing)), "Walls")) == expected


@pytest.mark.parametrize("scaling", [0.5, 1, 2, 0.3])
def test_scaling_and_offset_move_the_grid_and_not_its_cells(load, file, scaling):
    path = file(objects("Walls", shape(32, 64, polygon=SQUARE)), tiles("Rocks", {(7, 0): 1}))
    grid = from_tiled(load(path, scaling=scaling, offset=(7, -9)), ["Walls", "Rocks"])
    assert cells(grid) == block((2, 3), (1, 2)) | {(7, 0)}
    assert (grid.cell_size, grid.origin, grid.terrain) == (32 * scaling, (7, -9), None)


def test_offsets_add_up_through_groups(level):
    inner = group("Inner", tiles("Rocks", {(0, 0): 1}, offset=(64, 0)), offset=(0, 32))
    ponds = objects("Ponds", shape(0, 0, 32, 32), offset=(64, 0))
    source = level(group("All", inner, ponds, offset=(32, 96)), objects("Empty"), group("None"))
    for names, expected in [
        ("Rocks", {(4, 3)}),
        ("All/Inner", {(4, 3)}),
        ("Ponds", {(3, 3)}),
        ("All", {(3, 3), (4, 3)}),
        (("Inner", "Ponds"), {(3, 3), (4, 3)}),
        ("Empty", set()),
        ("None", set()),
    ]:
        assert cells(from_tiled(source, names)) == expected


def test_layers_that_share_a_name_all_count(level):
    source = level(*(group(name, tiles("Walls", {(n, n): 1})) for n, name in enumerate("AB")))
    assert cells(from_tiled(source, "Walls")) == {(0, 0), (1, 1)}
    assert cells(from_tiled(source, "A/Walls")) == {(0, 0)}


@pytest.mark.parametrize(
    ("form", "encoding", "external", "infinite"),
    [
        each
        for each in itertools.product(
            ("tmx", "json"),
            ("csv", "base64", "zlib", "gzip", "zstd", "xml"),
            (None, "tsx", "tsj"),
            (False, True),
        )
        if each[:2] != ("json", "xml")
    ],
)
def test_one_level_saved_in_each_way_gives_one_grid(tmp_path, form, encoding, external, infinite):
    if encoding == "zstd" and not HAS_ZSTD:
        pytest.skip("needs zstd")
    walls = group(
        "Walls",
        tiles("Rocks", {(0, 0): 1, (1, 17): 5, (2, 2): 5 | FLIP_X | FLIP_Y}),
        objects("Ponds", shape(96, 0, 32, 16)),
        tiles("Unused", {}),
        offset=(32, 0),
    )
    sets = [tileset(), tileset([shape(0, 0, 16, 16)], name="posts")]
    ways = {"form": form, "encoding": encoding, "external": external, "infinite": infinite}
    path = save(tmp_path, tiles("Mud", {(2, 0): 2}), walls, sets=sets, width=20, height=3, **ways)
    grid = from_tiled(str(path), "Walls", terrain={"Mud": 9}, cell_size=16)
    assert (grid.blocked.shape, grid.origin, grid.cell_size) == ((6, 40), (0, 0), 16)
    assert cells(grid) == block((0, 1), (2, 3)) | {(2, 36), (5, 7), (0, 8), (0, 9)}
    assert np.array_equal(grid.terrain, np.pad(np.full((2, 2), 9), ((0, 4), (0, 38))))


def test_an_infinite_map_grows_to_hold_every_layer(file):
    others = tiles("Floor", {(9, 0): 1}), objects("Start", shape(330, 0, point=True))
    grid = from_tiled(file(tiles("Walls", {(-2, -17): 1}), *others, infinite=True), "Walls")
    assert (grid.blocked.shape, grid.origin, cells(grid)) == ((12, 28), (-544, -64), {(0, 0)})
    far = tiles("Walls", {(0, 90_000): 1}), tiles("Floor", {(0, 90_001): 1})
    grid = from_tiled(file(*far, infinite=True), "Walls")
    assert (grid.blocked.tolist(), grid.origin) == ([[True, False]], (90_000 * 32, 224))


@pytest.mark.parametrize(
    ("flips", "expected"),
    [
        (0, {(0, 0), (0, 1)}),
        (FLIP_X, {(0, 2), (0, 3)}),
        (FLIP_Y, {(3, 0), (3, 1)}),
        (FLIP_X | FLIP_Y, {(3, 2), (3, 3)}),
        (SWAP, {(0, 0), (1, 0)}),
        (SWAP | FLIP_X, {(0, 3), (1, 3)}),  # A quarter turn clockwise.
        (SWAP | FLIP_Y, {(2, 0), (3, 0)}),
        (SWAP | FLIP_X | FLIP_Y, {(2, 3), (3, 3)}),
    ],
)
def test_collision_shapes_flip_with_their_tile(level, flips, expected):
    source = level(tiles("Walls", {(0, 0): 1 | flips}), sets=[tileset([shape(0, 0, 16, 8)])])
    assert cells(from_tiled(source, "Walls", cell_size=8)) == expected
    assert cells(from_tiled(source, "Walls", cell_size=32)) == {(0, 0)}


def test_a_tile_object_stretches_and_turns_all_of_its_collision_shapes(level):
    sheet = tileset([shape(0, 0, 8, 8), shape(16, 24, 8, 8)], objectalignment="center")
    source = level(objects("Walls", shape(64, 64, 64, 64, gid=1, rotation=90)), sets=[sheet])
    assert cells(from_tiled(source, "Walls", cell_size=16)) == {(2, 5), (4, 2)}


@pytest.mark.parametrize(
    ("changes", "gid", "expected"),
    [
        ({"size": (64, 96)}, 1, block((2, 3, 4), (2, 3))),
        ({"size": (64, 96)}, 1 | SWAP, block((3, 4), (2, 3, 4))),
        ({"size": (64, 96), "tilerendersize": "grid"}, 1, {(4, 2)}),
        ({"tileoffset": {"x": -32, "y": 16}}, 1 | FLIP_X, {(4, 1), (5, 1)}),
    ],
)
def test_tiles_stand_where_tiled_draws_them(level, changes, gid, expected):
    source = level(tiles("Walls", {(4, 2): gid}), sets=[tileset(**changes)])
    assert cells(from_tiled(source, "Walls")) == expected


def test_a_tile_object_keeps_its_collision_shapes_at_any_angle(level):
    sheet = tileset([shape(15, 15, 2, 2)])  # Its centre ends up 22.6 to the right of its corner.
    source = level(objects("Walls", shape(64, 72, 32, 32, gid=1, rotation=45)), sets=[sheet])
    assert cells(from_tiled(source, "Walls", cell_size=16)) == {(4, 5)}


def test_a_collection_of_images_gives_each_tile_its_own_size(file):
    pictures = [
        {"id": 0, "image": "a.png", "imagewidth": 64, "imageheight": 32},
        {"id": 7, "image": "b.png", "imagewidth": 96, "imageheight": 96, "width": 9, "height": 40},
    ]
    sheet = {"name": "props", "tilewidth": 96, "tileheight": 96, "tilecount": 2, "tiles": pictures}
    path = file(tiles("Walls", {(0, 0): 1, (5, 5): 8}), tiles("Gone", {(0, 0): 2}), sets=[sheet])
    assert cells(from_tiled(path, "Walls")) == {(0, 0), (0, 1), (4, 5), (5, 5)}
    with pytest.raises(ValueError, match="tile 2, which is in none"):
        from_tiled(path, "Gone")


@pytest.mark.parametrize("suffix", ["tx", "tj"])
def test_an_object_overrides_its_template(file, tmp_path, suffix):
    grid = from_tiled(file(templated(tmp_path, suffix)), "Walls", cell_size=16)
    assert cells(grid) == block(range(4), (0, 1)) | {(0, 4)}


@pytest.mark.parametrize(("form", "suffix"), [("tmx", "tx"), ("json", "tj")])
def test_templates_are_right_in_a_tile_map_too(load, tmp_path, form, suffix):
    tile_map = load(save(tmp_path, templated(tmp_path, suffix), form=form))
    assert cells(from_tiled(tile_map, "Walls", cell_size=16)) == block(range(4), (0, 1)) | {(0, 4)}


def sampled(inside, cell_size, count):
    """The cells in which `inside(x, y)` holds at any of 40 by 40 points, in Tiled's pixels."""
    along = (np.arange(count * 40) + 0.5) * cell_size / 40
    return inside(along, 256 - along[:, None]).reshape(count, 40, count, 40).any(axis=(1, 3))


@pytest.mark.parametrize("seed", range(12))
def test_turned_shapes_match_point_sampling(tmp_path, seed):
    x, y, wide, high, turn = np.random.default_rng(seed).uniform(40, (200,) * 4 + (400,)).tolist()
    notched = [(0, 0), (wide, 0), (wide, high / 2), (wide / 2, high / 2), (wide / 2, high)]
    style = [{}, {"ellipse": True}, {"polygon": [*notched, (0, high)]}][seed % 3]
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))

    def inside(px, py, margin):
        u, v = (px - x) * cos + (py - y) * sin - wide / 2, (py - y) * cos - (px - x) * sin
        v, a, b = v - high / 2, wide / 2 + margin, high / 2 + margin
        box = (abs(u) < a) & (abs(v) < b)
        return [box, np.hypot(u / a, v / b) < 1, box & (np.minimum(u, v) < margin)][seed % 3]

    path = save(tmp_path, objects("Walls", shape(x, y, wide, high, rotation=turn, **style)))
    blocked = from_tiled(path, "Walls", cell_size=8).blocked
    least, most = (sampled(lambda a, b, m=m: inside(a, b, m), 8, 32) for m in (0, 0.3))
    assert least.any()
    assert (least <= blocked).all()
    assert (blocked <= most).all()


@pytest.mark.parametrize("cell_size", [4, 10, 7, 32, 48, 100])
def test_a_mixed_tile_layer_matches_a_picture_of_it(tmp_path, cell_size):
    gids = np.random.default_rng(1).choice(6, (12, 12), p=[0.7, 0.1, 0.03, 0.1, 0.04, 0.03])
    boxes = {1: [(3, 5, 9, 20)], 2: [(0, 0, 4, 4)], 3: [(0, 9, 5, 5), (20, 20, 12, 3)]}
    sets = [tileset(*([shape(*b) for b in each] for each in boxes.values()))]
    sets.append(tileset(size=(40, 50)))
    path = save(tmp_path, tiles("Walls", gids, offset=(5, -3)), sets=sets, width=12, height=12)
    picture = np.zeros((800, 800), bool)  # The map's upper left corner is at (0, 200).
    for (row, column), gid in np.ndenumerate(gids):
        whole = [(0, -18, 40, 50) if gid == 5 else (0, 0, 32, 32)] if gid else []
        for x, y, width, height in boxes.get(gid, whole):
            picture[197 + 32 * row + y :, 5 + 32 * column + x :][:height, :width] = True
    count = math.ceil(384 / cell_size)
    pixels = picture[:584][::-1][: count * cell_size, : count * cell_size]
    expected = pixels.reshape(count, cell_size, count, cell_size).any(axis=(1, 3))
    assert np.array_equal(from_tiled(path, "Walls", cell_size=cell_size).blocked, expected)


@pytest.mark.heavy
def test_a_large_layer_takes_no_python_step_for_each_tile(tmp_path):
    gids = np.random.default_rng(0).integers(0, 3, (512, 512))
    options = {"width": 512, "height": 512, "sets": [tileset([shape(1, 1, 9, 9, ellipse=True)])]}
    path, steps = save(tmp_path, tiles("Walls", gids), encoding="zlib", **options), []
    from_tiled(path, "Walls", cell_size=16)  # Imports and loading kernels take steps too.

    def trace(*_):
        steps.append(1)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        grid = from_tiled(path, "Walls", cell_size=16)
    finally:
        sys.settrace(before)
    expected = np.kron(gids == 1, [[1, 0], [0, 0]]) | np.kron(gids == 2, [[1, 1], [1, 1]])
    assert np.array_equal(grid.blocked[::-1], expected)
    assert len(steps) < gids.size / 10


def test_later_terrain_wins(level):
    mud, road = tiles("Mud", {(0, 0): 1, (0, 1): 1}), objects("Road", shape(32, 0, 64, 32))
    source = level(mud, road, width=4, height=1)
    for terrain, row in ({"Mud": 255, "Road": 2}, 2), ({"Road": 2, "Mud": 255}, 255):
        grid = from_tiled(source, [], terrain=terrain, cost=[[1, 2, 3, 4]])
        assert (grid.terrain.tolist(), grid.cost[0, 3]) == ([[255, row, 2, 0]], 4)
        assert not grid.blocked.any()


def test_oblong_tiles_need_a_cell_size(level):
    source = level(tiles("Walls", {(1, 1): 1}), tileheight=16, sets=[tileset(size=(32, 16))])
    assert cells(from_tiled(source, "Walls", cell_size=16)) == {(1, 2), (1, 3)}
    with pytest.raises(ValueError, match="square tiles, not 32 by 16, or a cell_size"):
        from_tiled(source, "Walls")


def test_what_has_no_bearing_on_walls_is_no_obstacle(file):
    unset = [{"name": "tint", "type": "color", "value": ""}]
    walls = objects("Walls", shape(0, 48, 64, 0), properties=unset)
    path = file(group("All", layer("imagelayer", "Sky", image=""), walls))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert cells(from_tiled(path, "All")) == {(1, 0), (1, 1)}
