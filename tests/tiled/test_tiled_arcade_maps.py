"""GridMap.from_tiled, given an arcade.TileMap."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from tiled_support import (
    block,
    cells,
    objects,
    save,
    shape,
    tiles,
)

import ecs_movement as em

from_tiled = em.GridMap.from_tiled


def test_a_path_needs_no_arcade(tmp_path):
    code = "import sys, ecs_movement as em; em.GridMap.from_tiled(sys.argv[1], 'Walls')\n"
    code += "assert not {'arcade', 'pyglet'} & set(sys.modules)"
    path = save(tmp_path, tiles("Walls", {(0, 0): 1}))
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_a_games_changes_to_the_sprites_count(load, file):
    crates = objects("Crates", *(shape(32 * n, 256, 32, 32, gid=1) for n in range(3)))
    path = file(tiles("Walls", {(0, 0): 1, (0, 1): 1, (0, 2): 1}), crates)
    tile_map = load(path)
    path.unlink()
    for name, row in ("Walls", 0), ("Crates", 7):
        door, moved, _ = tile_map.sprite_lists[name]
        door.remove_from_sprite_lists()
        moved.center_x += 96
        assert cells(from_tiled(tile_map, name)) == {(row, 2), (row, 4)}
    tile_map.sprite_lists["Mine"] = [door]
    assert cells(from_tiled(tile_map, "Mine")) == {(7, 0)}


def test_layer_options_count(load, file):
    note = shape(0, 0, text={"text": "Pond"})
    path = file(tiles("Walls", {(7, 0): 1}), objects("Ponds", note, shape(0, 224, 32, 32), note))
    options = {"scaling": 2, "offset": (32, 0)}
    tile_map = load(path, layer_options={"Walls": options, "Ponds": options})
    for name in "Walls", "Ponds":
        assert cells(from_tiled(tile_map, name)) == block((6, 7), (1, 2))


def test_an_offset_that_the_game_makes_up_for_counts_once(load, file):
    path = file(tiles("Walls", {(0, n): 1 for n in range(4)}, offset=(64, 0)))
    tile_map = load(path, layer_options={"Walls": {"offset": (64, 0)}})
    assert cells(from_tiled(tile_map, "Walls")) == block([0], range(2, 6))


@pytest.fixture
def arcade():
    return pytest.importorskip("arcade")


def test_from_tiled_matches_the_file(arcade):
    file = arcade.resources.resolve(":resources:tiled_maps/map.json")
    source = json.loads(file.read_text())
    tile_map = arcade.load_tilemap(file, scaling=0.5, offset=(7, -9), lazy=True)
    (layer,) = (each for each in source["layers"] if each["name"] == "Platforms")
    tiles = np.reshape(layer["data"], (source["height"], source["width"]))
    grid = em.GridMap.from_tiled(tile_map, "Platforms")
    assert (grid.cell_size, grid.origin) == (source["tilewidth"] / 2, (7, -9))
    assert tiles.any()
    assert np.array_equal(grid.blocked, tiles[::-1] != 0)
    with pytest.raises(ValueError, match=r"no layer 'Walls': it has .*'Platforms'"):
        em.GridMap.from_tiled(tile_map, "Walls")


def test_from_tiled_reads_shapes_and_tiles_in_groups(arcade, tmp_path):
    picture = Image.new("RGBA", (16, 16))
    picture.putpixel((8, 8), (0, 0, 0, 255))
    picture.save(tmp_path / "tile.png")
    (tmp_path / "level.tmx").write_text("""<?xml version="1.0"?>
        <map version="1.10" tiledversion="1.10.2" orientation="orthogonal" renderorder="right-down"
             width="4" height="3" tilewidth="16" tileheight="16" infinite="0"
             nextlayerid="4" nextobjectid="2">
          <tileset firstgid="1" name="t" tilewidth="16" tileheight="16" tilecount="1" columns="1">
            <image source="tile.png" width="16" height="16"/>
          </tileset>
          <group id="1" name="Level"><layer id="2" name="Rocks" width="4" height="3">
            <data encoding="csv">1,0,0,0,0,0,0,0,0,0,0,1</data>
          </layer></group>
          <objectgroup id="3" name="Ponds">
            <object id="1" x="16" y="0" width="32" height="16"/>
          </objectgroup>
        </map>""")
    tile_map = arcade.load_tilemap(tmp_path / "level.tmx", lazy=True)
    for name, expected in ("Rocks", [[0, 3], [2, 0]]), ("Ponds", [[2, 1], [2, 2]]):
        assert np.argwhere(em.GridMap.from_tiled(tile_map, name).blocked).tolist() == expected
