"""Reads a Tiled map, with its tilesets and templates, through pytiled_parser's part parsers.

Its `parse_map` will not do. It lets a JSON template overwrite an object's own size and rotation,
loses the tileset of a template that is used in a group, takes a capsule for a rectangle, and fails
on much that Tiled writes: an unset colour, an empty layer of an infinite map, a rectangle with no
height. So each part is checked, completed and cut down to its geometry before it is parsed.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ecs_movement._checks import finite, integer_in
from ecs_movement._tiled.data import ID_BITS, Chunk
from ecs_movement._tiled.level import Level, flatten
from ecs_movement._tiled.shapes import Capsule
from ecs_movement._tiled.tmx import Raw, as_json

TEMPLATE_GIDS = 2**27  # Templates' tilesets are numbered from here, clear of the map's own.
_GIDS_A_TILESET = 2**20
_SHAPES = ("ellipse", "capsule", "point", "text", "polygon", "polyline")

_count = integer_in(0, 2**32 - 1, "a whole number that is not negative")
_size = integer_in(1, 2**31 - 1, "a positive whole number")
_place = integer_in(-(2**31), 2**31 - 1, "a whole number")


class _DamagedError(ValueError):
    """It already names its file, so the file that refers to that one leaves it alone."""


def read_level(path: Path) -> Level:
    """Raises OSError for a file that cannot be opened, and ValueError for a damaged one."""
    with _opened(path, "map") as raw:
        return _Reader(path, bool(raw.get("infinite"))).level(raw)


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[Raw]:
    """A file's contents. Whatever goes wrong in making sense of them is put down to the file."""
    try:
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise FileNotFoundError(error.errno, f"the Tiled {kind} is missing", str(path)) from None
    try:
        is_xml = data[:256].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        raw = as_json(ElementTree.fromstring(data)) if is_xml else _from_json(data)
        if raw.get("type", kind) != kind:
            raise ValueError(f"it holds a {raw['type']}")
        yield raw
    except _DamagedError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, SyntaxError, RuntimeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise _DamagedError(f"{path} is damaged, or is not a Tiled {kind}: {cause}") from error


def _from_json(data: bytes) -> Raw:
    if not data.strip():
        raise ValueError("it is empty")
    raw = json.loads(data)
    if not isinstance(raw, dict):
        raise ValueError("it holds no JSON object")
    return raw


def _numbers(label: str, raw: Raw, *keys: str, default: float = 0.0) -> Raw:
    return {key: finite(f"{key} of {label}", raw.get(key, default)) for key in keys}


class _Reader:
    def __init__(self, path: Path, is_infinite: bool) -> None:
        self._path = path
        self._is_infinite = is_infinite
        self._tilesets: dict[int, Any] = {}
        self._templates: dict[Path, Raw] = {}
        self._template_gids: dict[Path, int] = {}
        self._corrected: dict[int, Any] = {}

    def level(self, raw: Raw) -> Level:
        side = _count if self._is_infinite else _size
        size = side("width", raw["width"]), side("height", raw["height"])
        tile_size = _size("tilewidth", raw["tilewidth"]), _size("tileheight", raw["tileheight"])
        for each in raw.get("tilesets", ()):
            self._add_tileset(each, _size("firstgid", each["firstgid"]), self._path.parent)
        self._corrected.clear()  # Collision shapes have ids of their own.
        layers = list(flatten([self._layer(each, self._path.parent) for each in raw["layers"]]))
        return Level(
            str(self._path),
            raw["orientation"],
            size,
            tile_size,
            self._is_infinite,
            self._tilesets,
            layers,
            corrected=self._corrected,
        )

    def _add_tileset(self, raw: Raw, first_gid: int, folder: Path) -> None:
        from pytiled_parser.parsers.json import tileset

        if "source" in raw:
            path = folder / raw["source"]
            with _opened(path, "tileset") as external:
                return self._add_tileset(external, first_gid, path.parent)
        clean: Any = {"name": raw.get("name", ""), "spacing": 0, "margin": 0}
        clean |= {key: _size(key, raw[key]) for key in ("tilewidth", "tileheight")}
        clean["tilecount"] = _count("tilecount", raw.get("tilecount", ID_BITS))
        clean["tileoffset"] = _numbers("tileoffset", raw.get("tileoffset", {}), "x", "y")
        for key in "image", "objectalignment", "tilerendersize", "fillmode":
            clean[key] = raw.get(key)
        tiles = raw.get("tiles", [])
        if isinstance(tiles, dict):  # As it was until Tiled 1.2.
            tiles = [tile | {"id": int(key)} for key, tile in tiles.items()]
        clean["tiles"] = []
        for tile in tiles:
            sizes = [key for key in ("imagewidth", "imageheight", "width", "height") if key in tile]
            known = {"id": _count("a tile's id", tile["id"]), "image": tile.get("image")}
            clean["tiles"].append(known | _numbers("a tile", tile, *sizes))
        parsed: Any = tileset.parse(clean, first_gid, "utf-8")
        self._tilesets[first_gid] = parsed
        for tile in tiles:
            if "objectgroup" in tile:
                shapes = tile["objectgroup"] | {"type": "objectgroup"}
                parsed.tiles[tile["id"]].objects = self._layer(shapes, folder)

    def _layer(self, raw: Raw, folder: Path) -> Any:
        from pytiled_parser.parsers.json import layer

        name, kind = str(raw.get("name", "")), raw["type"]
        clean: Any = {"name": name, "type": kind, "opacity": 1, "visible": True, "image": ""}
        clean |= {"layers": [], "objects": [], "draworder": "index"}
        clean |= _numbers(f"layer {name!r}", raw, "offsetx", "offsety")
        clean |= _numbers(f"layer {name!r}", raw, "parallaxx", "parallaxy", default=1.0)
        parsed: Any = layer.parse(clean, "utf-8")
        if kind == "group":
            parsed.layers = [self._layer(each, folder) for each in raw["layers"]]
        elif kind == "objectgroup":
            parsed.tiled_objects = [self._object(each, folder) for each in raw["objects"]]
        elif kind == "tilelayer":
            if "chunks" not in raw and "data" not in raw and not self._is_infinite:
                raise ValueError(f"layer {name!r} has no tile data")
            chunks = raw.get("chunks", [raw] if "data" in raw else [])
            parsed.chunks = [_chunk(each, raw) for each in chunks]
        return parsed

    def _object(self, raw: Raw, folder: Path) -> Any:
        from pytiled_parser.parsers.json import tiled_object

        is_misread = "template" in raw or "capsule" in raw or ("width" in raw) != ("height" in raw)
        if "template" in raw:
            template = self._template(folder / raw["template"])
            replaced = _SHAPES if any(key in raw for key in _SHAPES) else ()
            raw = {key: value for key, value in template.items() if key not in replaced} | raw
        label = f"object {raw.get('id', 0)}"
        clean: Any = {"id": raw.get("id", 0), "name": "", "visible": True}
        clean |= _numbers(label, raw, "x", "y", "width", "height", "rotation")
        clean["gid"] = _count(f"gid of {label}", raw.get("gid", 0))
        clean["ellipse"], clean["point"] = raw.get("ellipse"), raw.get("point") or "text" in raw
        for key in "polygon", "polyline":
            clean[key] = [_numbers(label, point, "x", "y") for point in raw.get(key, ())]
        parsed: Any = tiled_object.parse(clean, "utf-8")
        if raw.get("capsule"):
            parsed = Capsule(parsed.id, parsed.coordinates, parsed.size, parsed.rotation)
        if is_misread:
            self._corrected[parsed.id] = parsed
        return parsed

    def _template(self, path: Path) -> Raw:
        """Its object. A tile's gid is changed to one that the map's tilesets know."""
        if path not in self._templates:
            with _opened(path, "template") as raw:
                self._templates[path] = shape = dict(raw["object"])
                if shape.get("gid"):
                    source = (path.parent / raw["tileset"]["source"]).resolve()
                    if source not in self._template_gids:
                        first_gid = TEMPLATE_GIDS + _GIDS_A_TILESET * len(self._template_gids)
                        self._template_gids[source] = first_gid
                        self._add_tileset(raw["tileset"], first_gid, path.parent)
                    shape["gid"] += self._template_gids[source] - raw["tileset"]["firstgid"]
        return self._templates[path]


def _chunk(raw: Raw, layer: Raw) -> Chunk:
    return Chunk(
        _place("a chunk's x", raw.get("x", 0)),
        _place("a chunk's y", raw.get("y", 0)),
        _count("a layer's width", raw["width"]),
        _count("a layer's height", raw["height"]),
        raw["data"],
        layer.get("encoding") or "csv",
        layer.get("compression") or "",
    )
