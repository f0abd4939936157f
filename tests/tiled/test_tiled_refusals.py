"""Levels and arguments that GridMap.from_tiled refuses."""

import math
import re

import numpy as np
import pytest
from tiled_support import (
    HAS_ZSTD,
    group,
    layer,
    objects,
    packed,
    save,
    shape,
    templated,
    tiles,
)

import ecs_movement as em

from_tiled = em.GridMap.from_tiled


def test_an_unknown_orientation_is_refused(file):
    with pytest.raises(ValueError, match=r"orientation must be one of .*'oblique'"):
        from_tiled(file(tiles("Walls", {}), orientation="oblique"), "Walls")


def raw_tiles(data, **more):
    return layer("tilelayer", "Walls", width=8, height=8, data=data, **more)


def base64_tiles(data, compression):
    return raw_tiles(data, encoding="base64", compression=compression)


@pytest.mark.parametrize(
    ("walls", "words"),
    [
        (group("Walls", tiles("Far", {(0, 0): 1}), parallaxx=0.5), "'Walls/Far' .* parallax"),
        (layer("imagelayer", "Walls", image="sky.png"), "'Walls' is an image layer"),
        (tiles("Rocks", {}), "no layer 'Walls': it has 'Rocks'"),
        (tiles("Walls", {(0, 0): 5}), "tile 5, which is in none"),
        (objects("Walls", shape(0, 0, gid=5)), "tile 5, which is in none"),
        (objects("Walls", shape(math.nan, 0, 1, 1)), "x of object 1 must be a finite"),
        (objects("Walls", shape(0, 0, "wide", 1)), "'wide'"),
        (raw_tiles([1] * 63), "too few tiles for 8 by 8"),
        (raw_tiles([1] * 65), "too many tiles"),
        *[(raw_tiles([bad] * 64), "other than tile ids") for bad in (-1, 0.5, 2**32, "x")],
        (raw_tiles("1", encoding="rot13"), "encoding, 'rot13', is unknown"),
        (base64_tiles("AAAA", "lzma"), "compression, 'lzma', is unknown"),
        (base64_tiles("A?AA", ""), "base64 data is damaged"),
        (base64_tiles("AAAA", ""), "partway through a tile"),
        (base64_tiles("AAAA", "zlib"), "zlib data is damaged"),
        (base64_tiles("AAAA", "zstd"), "zstd data is damaged" if HAS_ZSTD else "pip install zstd"),
        (base64_tiles(packed(np.ones(64), "gzip")[:-8], "gzip"), "gzip data is cut short"),
        (base64_tiles(packed(np.ones(9999), "zlib"), "zlib"), "too many tiles"),
    ],
)
def test_a_bad_layer_is_refused(file, walls, words):
    with pytest.raises(ValueError, match=words):
        from_tiled(file(walls), "Walls")


@pytest.mark.parametrize("name", ["level.tmx", "sets/0.tsj", "t/tile.tx", "t/set.tsx"])
def test_a_missing_or_damaged_file_is_named(tmp_path, name):
    walls = templated(tmp_path, "tx"), tiles("Walls", {(7, 7): 1})
    path, victim = save(tmp_path, *walls, external="tsj"), tmp_path / name
    whole = victim.read_bytes()
    for data in whole[: len(whole) // 2], b"", b"\x89PNG\xff", b"[]", b"{}", b"<html/>":
        victim.write_bytes(data)
        with pytest.raises(ValueError, match=f"^{re.escape(str(victim))} is damaged"):
            from_tiled(path, "Walls")
    victim.unlink()
    with pytest.raises(FileNotFoundError, match=victim.name):
        from_tiled(path, "Walls")


def test_the_limit_is_checked_before_any_tiles_are_decoded(file):
    damaged = base64_tiles("?", "zlib")
    with pytest.raises(ValueError, match=r"4097 by 8 cells .* over 4,096"):
        from_tiled(file(damaged, width=4097), "Walls")
    with pytest.raises(ValueError, match=r"8192 by 8192 cells .* over 4,096"):
        from_tiled(file(damaged), "Walls", cell_size=1 / 32)
    for far in 4096, 10**9:
        with pytest.raises(ValueError, match="4,096"):
            from_tiled(file(tiles("Walls", {(0, 0): 1, (far, far): 1}), infinite=True), "Walls")
    assert from_tiled(file(objects("Walls"), width=4096), "Walls").blocked.shape == (8, 4096)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"tile_map": 7}, TypeError, "TileMap or a path"),
        ({"layer": 7}, TypeError, "layer must be a name"),
        ({"where": "wall"}, TypeError, "where must be a function"),
        ({"tile_map": {}}, ValueError, "no maps"),
        ({"tile_map": {"a.tmx": 3}}, TypeError, "a pair"),
        ({"layer": ["Walls", 2]}, TypeError, "layer must be a name"),
        ({"terrain": ["Walls"]}, TypeError, "terrain must be a dict"),
        ({"terrain": {"Walls": 256}}, ValueError, "0 to 255"),
        ({"terrain": {"Walls": 1.5}}, TypeError, "0 to 255"),
        ({"terrain": {"Mud": 1}}, ValueError, "no layer 'Mud'"),
        ({"cell_size": 0}, ValueError, "cell_size"),
        ({"cell_size": "8"}, TypeError, "cell_size"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, changes, error, words):
    with pytest.raises(error, match=words):
        from_tiled(**{"tile_map": save(tmp_path, objects("Walls")), "layer": "Walls"} | changes)
