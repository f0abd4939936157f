"""Reads a Tiled map, with its tilesets and templates.

pytiled_parser will not do. It lets a JSON template overwrite an object's own size and rotation,
loses the tileset of a template that is used in a group, takes a capsule for a rectangle, and fails
on much that Tiled writes: an unset colour, an empty layer of an infinite map, a rectangle with no
height.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ecs_movement._checks import finite, integer_in, one_of
from ecs_movement._tiled.data import ID_BITS, Chunk
from ecs_movement._tiled.layout import ORIENTATIONS, Layout
from ecs_movement._tiled.level import Layer, Level, Marks, Pair, Thing, Tile, Tileset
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
    with opened(path, "map") as raw:
        return _Reader(path, bool(raw.get("infinite"))).level(raw)


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Raw]:
    """A file's contents. Whatever goes wrong in making sense of them is put down to the file."""
    try:
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise FileNotFoundError(error.errno, f"the Tiled {kind} is missing", str(path)) from None
    try:
        is_xml = data[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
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
    # JSON has one type of number, so a level's generator may write 4 as 4.0.
    raw = json.loads(
        data, parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n
    )
    if not isinstance(raw, dict):
        raise ValueError("it holds no JSON object")
    return raw


def numbers(label: str, raw: Raw, x: str, y: str, default: float = 0.0) -> Pair:
    first, second = (finite(f"{key} of {label}", raw.get(key, default)) for key in (x, y))
    return first, second


def layout_of(raw: Raw) -> Layout:
    side = _count if raw.get("infinite") else _size
    layout = Layout(
        one_of(*ORIENTATIONS)("its orientation", raw["orientation"]),
        (side("width", raw["width"]), side("height", raw["height"])),
        (_size("tilewidth", raw["tilewidth"]), _size("tileheight", raw["tileheight"])),
        int(one_of("x", "y")("staggeraxis", raw.get("staggeraxis") or "y") == "y"),
        int(one_of("odd", "even")("staggerindex", raw.get("staggerindex") or "odd") == "odd"),
        _count("hexsidelength", raw.get("hexsidelength") or 0),
    )
    if not layout.box.all():
        raise ValueError("its tiles are too small to be staggered")
    return layout


def _marks(raw: Raw, *type_keys: str) -> Marks:
    properties = raw.get("properties") or {}
    if not isinstance(properties, dict):  # It was one until Tiled 1.2.
        properties = {each["name"]: _value(each) for each in properties}
    return Marks(next((str(raw[key]) for key in type_keys if raw.get(key)), ""), properties)


def _value(raw: Raw) -> Any:
    value = raw.get("value", "")
    if raw.get("type") == "list":
        return [_value(each) for each in value]
    return float(value) if raw.get("type") == "float" else value


class _Reader:
    def __init__(self, path: Path, is_infinite: bool) -> None:
        self._path = path
        self._is_infinite = is_infinite
        self._tilesets: dict[int, Tileset | FileNotFoundError] = {}
        self._templates: dict[Path, Raw] = {}
        self._template_gids: dict[Path, int] = {}

    def level(self, raw: Raw) -> Level:
        layout = layout_of(raw)
        for each in raw.get("tilesets", ()):
            self._add_tileset(each, _size("firstgid", each["firstgid"]), self._path.parent)
        layers = list(self._layers(raw["layers"], Layer(())))
        return Level(self._path, layout, self._is_infinite, self._tilesets, layers)

    def _add_tileset(self, raw: Raw, first_gid: int, folder: Path) -> None:
        if "source" not in raw:
            self._tilesets[first_gid] = self._tileset(raw, folder)
            return
        path = folder / raw["source"]
        try:
            with opened(path, "tileset") as external:
                self._tilesets[first_gid] = self._tileset(external, path.parent)
        except FileNotFoundError as error:
            self._tilesets[first_gid] = error

    def _tileset(self, raw: Raw, folder: Path) -> Tileset:
        size = _size("tilewidth", raw["tilewidth"]), _size("tileheight", raw["tileheight"])
        listed = raw.get("tiles", [])
        if isinstance(listed, dict):  # As it was until Tiled 1.2.
            old = raw.get("tileproperties", {})
            listed = [
                listed.get(key, {}) | {"id": int(key), "properties": old.get(key)}
                for key in {**listed, **old}
            ]
        is_sheet = raw.get("image") or not any(each.get("image") for each in listed)
        tiles = {}
        for each in listed:
            own = {"width": each.get("imagewidth", 0), "height": each.get("imageheight", 0)} | each
            shapes = each.get("objectgroup", {})
            tiles[_count("a tile's id", each["id"])] = Tile(
                size if is_sheet else numbers("a tile", own, "width", "height"),
                tuple(self._object(shape, folder) for shape in shapes.get("objects", ())),
                numbers("a tile's shapes", shapes, "offsetx", "offsety"),
                _marks(each, "class", "type"),
            )
        grid, slant = raw.get("grid", {}), None
        if grid.get("orientation") == "isometric":
            slant = _size("a grid's width", grid["width"]), _size("a grid's height", grid["height"])
        return Tileset(
            str(raw.get("name", "")),
            size,
            _count("tilecount", raw.get("tilecount", ID_BITS)) if is_sheet else 0,
            tiles,
            numbers("tileoffset", raw.get("tileoffset", {}), "x", "y"),
            raw.get("objectalignment"),
            raw.get("tilerendersize") == "grid",
            raw.get("fillmode") == "preserve-aspect-fit",
            slant,
        )

    def _layers(self, listed: list[Raw], group: Layer) -> Iterator[Layer]:
        for raw in listed:
            name, kind = str(raw.get("name", "")), raw["type"]
            label = f"layer {name!r}"
            has_parallax = numbers(label, raw, "parallaxx", "parallaxy", 1.0) != (1.0, 1.0)
            offset = numbers(label, raw, "offsetx", "offsety")
            layer = group.inner(name, offset, has_parallax, _marks(raw, "class"))
            layer.is_group, layer.is_image = kind == "group", kind == "imagelayer"
            if kind == "objectgroup":
                layer.objects = [self._object(each, self._path.parent) for each in raw["objects"]]
            elif kind == "tilelayer":
                if "chunks" not in raw and "data" not in raw and not self._is_infinite:
                    raise ValueError(f"{label} has no tile data")
                chunks = raw.get("chunks", [raw] if "data" in raw else [])
                layer.chunks = [_chunk(each, raw) for each in chunks]
            elif not (layer.is_group or layer.is_image):
                raise ValueError(f"{label} is of a type that is unknown: {kind!r}")
            yield layer
            yield from self._layers(raw["layers"] if layer.is_group else [], layer)

    def _object(self, raw: Raw, folder: Path) -> Thing:
        marks = _marks(raw, "class", "type")
        if "template" in raw:
            template = self._template(folder / raw["template"])
            marks = marks.over(_marks(template, "class", "type"))
            replaced = _SHAPES if any(key in raw for key in _SHAPES) else ()
            raw = {key: value for key, value in template.items() if key not in replaced} | raw
        label = f"object {raw.get('id', 0)}"
        gid = _count(f"gid of {label}", raw.get("gid", 0))
        given = (key for key in _SHAPES if raw.get(key) not in (None, False))
        shape = "tile" if gid else next(given, "rectangle")
        points = raw[shape] if shape in ("polygon", "polyline") else ()
        return Thing(
            _count("an object's id", raw.get("id", 0)),
            shape,
            numbers(label, raw, "x", "y"),
            numbers(label, raw, "width", "height"),
            finite(f"rotation of {label}", raw.get("rotation", 0.0)),
            [numbers(label, point, "x", "y") for point in points],
            gid,
            str(raw.get("name") or ""),
            marks,
        )

    def _template(self, path: Path) -> Raw:
        """Its object. A tile's gid is changed to one that the map's tilesets know."""
        if path not in self._templates:
            with opened(path, "template") as raw:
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
