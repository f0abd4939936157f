"""Tiled's shapes block their own outlines, as shapely builds them from the editor's rules."""

import pickle

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, Polygon, affinity, box
from tiled_support import FLIP_X, FLIP_Y, SWAP, objects, save, shape, tiles, tileset

import ecs_movement as em

pytestmark = pytest.mark.heavy

from_tiled = em.GridMap.from_tiled
SIDE = 256
EXACT, CURVED = 0.002, 0.12  # In pixels. shapely's own arcs need the first.
ZIGZAG = [(0, 0), (70, 10), (70, 10), (30, 45), (80, 70)]
STAR = [(40, 0), (64, 72), (2, 28), (78, 28), (16, 72)]


def grown(core, radius):
    return core.buffer(radius, quad_segs=256)


def ellipse(width, height):
    return affinity.scale(grown(Point(1, 1), 1), width / 2, height / 2, origin=(0, 0))


def placed(figure, x, y, degrees=0):
    return affinity.translate(affinity.rotate(figure, degrees, origin=(0, 0)), x, y)


def assert_walls(grid, in_pixels, error, scale=1, offset=(0, 0)):
    """A small disc fits just outside the walls all round, and no nearer. They are not hollow."""
    em.set_map(grid)
    body = em.Body(0.5 * scale)

    def rim(distance):
        edge = shapely.segmentize(in_pixels.buffer(distance, quad_segs=32).boundary, 3)
        points = shapely.get_coordinates(edge)
        points = points[((points > 1) & (points < SIDE - 1)).all(axis=1)]
        points = np.random.default_rng(0).permutation(points)[:150]
        assert len(points) > 20
        return (points * (1, -1) + (0, SIDE)) * scale + offset

    clear, touching = rim(0.5 + error), rim(0.5 - error)
    assert np.array_equal(em.nearest_free(clear, body=body), clear)
    assert (em.nearest_free(touching, body=body) != touching).any(axis=1).all()
    if in_pixels.area:
        inside = rim(-2 * error)
        assert np.array_equal(em.raycast(inside, inside + 1).points, inside)


FIGURES = {
    "rectangle": ({"width": 75, "height": 9.5}, box(0, 0, 75, 9.5), EXACT),
    "circle": ({"width": 60, "height": 60, "ellipse": True}, grown(Point(30, 30), 30), EXACT),
    "wide capsule": (
        {"width": 90, "height": 20, "capsule": True},
        grown(LineString([(10, 10), (80, 10)]), 10),
        EXACT,
    ),
    "tall capsule": (
        {"width": 30, "height": 70, "capsule": True},
        grown(LineString([(15, 15), (15, 55)]), 15),
        EXACT,
    ),
    **{
        f"ellipse {w} by {h}": ({"width": w, "height": h, "ellipse": True}, ellipse(w, h), CURVED)
        for w, h in [(100, 60), (4, 90), (50, 50.7), (50, 52), (9, 5)]
    },
    "concave": ({"polygon": [*ZIGZAG, (0, 70)]}, Polygon([*ZIGZAG, (0, 70)]), EXACT),
    "star": ({"polygon": STAR}, shapely.make_valid(Polygon(STAR)), EXACT),
    "polyline": ({"polyline": ZIGZAG}, LineString(ZIGZAG), EXACT),
    "closed polyline": ({"polyline": [*STAR[:3], STAR[0]]}, Polygon(STAR[:3]).boundary, EXACT),
    "flat polygon": (
        {"polygon": [(9, 9), (0, 0), (60, 60)]},
        LineString([(0, 0), (60, 60)]),
        EXACT,
    ),
    "flat ellipse": ({"height": 70, "ellipse": True}, LineString([(0, 0), (0, 70)]), EXACT),
}


@pytest.mark.parametrize("degrees", [0, 147.5])
@pytest.mark.parametrize("name", FIGURES)
def test_an_object_blocks_its_outline(level, name, degrees):
    style, figure, error = FIGURES[name]
    source = level(objects("Walls", shape(131.5, 120, rotation=degrees, **style)))
    assert_walls(from_tiled(source, "Walls"), placed(figure, 131.5, 120, degrees), error)


# A tile's collision shapes, which no flip leaves as they were.
PARTS = [
    shape(2, 3, 10, 10, ellipse=True),
    shape(18, 2, 12, 5),
    shape(4, 17, 14, 6, capsule=True, rotation=30),
    shape(22, 14, polyline=[(0, 0), (7, 5), (2, 15)]),
]
PICTURE = shapely.union_all(
    [
        grown(Point(7, 8), 5),
        box(18, 2, 30, 7),
        placed(grown(LineString([(3, 3), (11, 3)]), 3), 4, 17, 30),
        LineString([(22, 14), (29, 19), (24, 29)]),
    ]
)


def flipped(figure, flips):
    if flips & SWAP:
        figure = affinity.affine_transform(figure, [0, 1, 1, 0, 0, 0])
    x, y = (-1 if flips & bit else 1 for bit in (FLIP_X, FLIP_Y))
    return affinity.scale(figure, x, y, origin=(16, 16))


@pytest.mark.parametrize("cell_size", [None, 10, 64])
def test_tiles_block_their_collision_shapes_at_any_cell_size(level, cell_size):
    flips = {(1 + n // 4 * 2, 1 + n % 4): n * SWAP for n in range(8)}
    laid = {place: 1 | each for place, each in flips.items()} | {(6, 2): 2, (6, 3): 2 | FLIP_X}
    source = level(tiles("Walls", laid), sets=[tileset(PARTS)])
    walls = [placed(flipped(PICTURE, each), 32 * c, 32 * r) for (r, c), each in flips.items()]
    walls = shapely.union_all([*walls, box(64, 192, 128, 224)])
    assert_walls(from_tiled(source, "Walls", cell_size=cell_size), walls, EXACT)


@pytest.mark.parametrize("flips", [0, FLIP_X, FLIP_X | FLIP_Y])
@pytest.mark.parametrize(("width", "height", "error"), [(96, 96, EXACT), (128, 48, CURVED)])
def test_a_tile_object_is_flipped_stretched_and_turned(level, flips, width, height, error):
    thing = shape(60, 150, width, height, gid=1 | flips, rotation=20)
    source = level(objects("Walls", thing), sets=[tileset(PARTS)])
    figure = affinity.scale(
        placed(flipped(PICTURE, flips), 0, -32), width / 32, height / 32, 1, (0, 0)
    )
    assert_walls(from_tiled(source, "Walls"), placed(figure, 60, 150, 20), error)


@pytest.mark.parametrize("seed", range(4))
def test_rectangles_off_the_grid_keep_their_outline_when_they_are_joined(tmp_path, seed):
    gids = np.random.default_rng(seed).choice(4, (8, 8), p=[0.3, 0.2, 0.2, 0.3])
    boxes = {1: box(0, 20, 32, 27), 2: box(3, -4, 9, 40), 3: box(0, 0, 32, 32)}
    sheet = tileset([shape(0, 20, 32, 7)], [shape(3, -4, 6, 44)])
    path = save(tmp_path, tiles("Walls", gids, offset=(5, -3)), sets=[sheet])
    walls = [placed(boxes[g], 32 * c + 5, 32 * r - 3) for (r, c), g in np.ndenumerate(gids) if g]
    assert_walls(from_tiled(path, "Walls"), shapely.union_all(walls), EXACT)


def test_scaling_and_offset_apply_to_round_shapes(load, file):
    pond = objects("Walls", shape(100, 100, 60, 60, ellipse=True))
    path = file(pond, tiles("Posts", {(1, 1): 1}), sets=[tileset(PARTS)])
    grid = from_tiled(load(path, scaling=0.3, offset=(7, -9)), ["Walls", "Posts"])
    walls = grown(Point(130, 130), 30) | placed(PICTURE, 32, 32)
    assert_walls(grid, walls, EXACT, 0.3, (7, -9))


@pytest.mark.parametrize(
    ("things", "door"),
    [
        ([shape(128, y, polyline=[(0, 0), (0, h)]) for y, h in [(0, 96), (128, 128)]], 32),
        ([shape(121, 0, 11, 83), shape(121, 120, 11, 136)], 37),
    ],
    ids=["polylines along the tiles' edges", "rectangles off the grid"],
)
def test_a_doorway_is_as_wide_as_it_was_drawn(tmp_path, things, door):
    em.set_map(from_tiled(save(tmp_path, objects("Walls", *things)), "Walls"))
    assert em.find_path((40, 40), (220, 40), body=em.Body(door / 2 / 1.05)) is not None
    assert em.find_path((40, 40), (220, 40), body=em.Body(door / 2 * 1.01)) is None


def test_terrain_takes_whole_cells_and_whole_tiles(level):
    pond = objects("Pond", shape(32, 32, 128, 64, ellipse=True))
    source = level(tiles("Reeds", {(7, 0): 1}), pond, sets=[tileset(PARTS[:1])])
    kinds = from_tiled(source, [], terrain={"Reeds": 1, "Pond": 2}, cell_size=16).terrain[::-1]
    rows, columns = np.indices(kinds.shape) * 16
    squares = shapely.box(columns, rows, columns + 16, rows + 16)
    overlap = shapely.intersection(squares, placed(ellipse(128, 64), 32, 32))
    assert np.array_equal(kinds == 2, shapely.area(overlap) > 0)
    assert np.argwhere(kinds == 1).tolist() == [[14, 0], [14, 1], [15, 0], [15, 1]]


def test_whole_tiles_cost_no_more_than_an_array_of_cells(tmp_path):
    gids = np.random.default_rng(0).integers(0, 3, (64, 64))
    sheet = tileset([shape(0, 0, 32, 32)])
    grid = from_tiled(
        save(tmp_path, tiles("Walls", gids), sets=[sheet], width=64, height=64), "Walls"
    )
    assert len(pickle.dumps(grid)) == len(pickle.dumps(em.GridMap(gids[::-1], 32)))


def test_too_many_corners_are_refused_before_they_are_made(tmp_path):
    sheet = tileset([shape(0, 0, 30, 20, ellipse=True)])
    walls = tiles("Walls", np.ones((1024, 1024)))
    path = save(tmp_path, walls, sets=[sheet], width=1024, height=1024, encoding="zlib")
    with pytest.raises(ValueError, match=r"layer 'Walls' .* over 2,000,000 corners"):
        from_tiled(path, "Walls")


def test_an_ellipse_has_few_corners(tmp_path):
    """Corners on the curve itself would have to be 44, to keep within 0.1 of it."""
    pond = objects("Walls", shape(64, 64, 100, 60, ellipse=True))
    em.set_map(from_tiled(save(tmp_path, pond), "Walls"))
    angles = np.linspace(0.001, 2 * np.pi, 5000, endpoint=False)
    starts = np.column_stack([114 + 60 * np.cos(angles), 162 + 60 * np.sin(angles)])
    faces = np.unique(em.raycast(starts, (114, 162)).normals.round(2) + 0.0, axis=0)
    assert len(faces) == 32
