"""Describes a level in the form of Tiled's JSON, and saves it in each way that Tiled can."""

import base64
import gzip
import importlib.util
import itertools
import json
import sys
import zlib
from xml.etree import ElementTree

import numpy as np
from PIL import Image

FLIP_X, FLIP_Y, SWAP = 0x80000000, 0x40000000, 0x20000000
TAGS = {"tilelayer": "layer"}
HAS_ZSTD = sys.version_info >= (3, 14) or bool(importlib.util.find_spec("zstd"))


def shape(x, y, width=0, height=0, **more):
    plain = {"id": 1, "name": "", "visible": True, "rotation": 0}
    for key in {"polygon", "polyline"} & set(more):
        more[key] = [{"x": a, "y": b} for a, b in more[key]]
    return plain | {"x": x, "y": y, "width": width, "height": height} | more


def layer(kind, name, offset=None, **more):
    offsets = dict(zip(("offsetx", "offsety"), offset or (), strict=False))
    return {"type": kind, "name": name, "opacity": 1, "visible": True} | offsets | more


def objects(name, *things, **more):
    things = [each | {"id": number} for number, each in enumerate(things, 1)]
    return layer("objectgroup", name, objects=things, draworder="index", **more)


def tiles(name, placed, **more):
    """`placed` is {(row from the top, column): gid}, or an array."""
    return layer("tilelayer", name, placed=placed, **more)


def group(name, *layers, **more):
    return layer("group", name, layers=list(layers), **more)


def tileset(*collisions, size=(32, 32), **more):
    """Four tiles. The first few have these lists of collision shapes."""
    return {
        "name": "sheet",
        "tilewidth": size[0],
        "tileheight": size[1],
        "tilecount": 4,
        "columns": 4,
        "margin": 0,
        "spacing": 0,
        "image": "sheet.png",
        "imagewidth": 4 * size[0],
        "imageheight": size[1],
        "tiles": [{"id": n, "objectgroup": objects("", *c)} for n, c in enumerate(collisions)],
    } | more


def draw_sheet(folder):
    picture = Image.new("RGBA", (512, 128))
    picture.putpixel((8, 8), (0, 0, 0, 255))
    picture.save(folder / "sheet.png")


def save(
    folder, *layers, form="tmx", encoding="csv", sets=None, external=None, name="level", **changes
):
    level = {"type": "map", "version": "1.10", "tiledversion": "1.10.2", "infinite": False}
    level |= {"orientation": "orthogonal", "renderorder": "right-down", "nextlayerid": 99}
    level |= {"width": 8, "height": 8, "tilewidth": 32, "tileheight": 32, "nextobjectid": 99}
    level |= changes
    level["tilesets"] = []
    for number, each in enumerate(sets or [tileset()]):
        if external:
            write(folder / "sets" / f"{number}.{external}", "tileset", in_subfolder(each))
            each = {"source": f"sets/{number}.{external}"}
        level["tilesets"].append(each | {"firstgid": 1 + 4 * number})
    level["layers"] = [encoded(each, level, encoding) for each in layers]
    return write(folder / f"{name}.{form}", "map", level)


def in_subfolder(sheet):
    return sheet | ({"image": "../" + sheet["image"]} if "image" in sheet else {})


def encoded(source, level, encoding):
    result = {key: value for key, value in source.items() if key != "placed"}
    if "layers" in source:
        result["layers"] = [encoded(each, level, encoding) for each in source["layers"]]
    if "placed" not in source:
        return result
    result |= {"width": level["width"], "height": level["height"]}
    if encoding not in ("csv", "xml"):
        result |= {"encoding": "base64", "compression": encoding.replace("base64", "")}
    result |= {"as_elements": True} if encoding == "xml" else {}
    placed = source["placed"]
    if level["infinite"]:
        chunks = {}
        for (row, column), gid in placed.items():
            corner = row // 16 * 16, column // 16 * 16
            chunks.setdefault(corner, np.zeros((16, 16), "<u4"))[row % 16, column % 16] = gid
        return result | {
            "chunks": [
                {"x": x, "y": y, "width": 16, "height": 16, "data": packed(gids, encoding)}
                for (y, x), gids in chunks.items()
            ]
        }
    if isinstance(placed, dict):
        placed = np.zeros((level["height"], level["width"]), "<u4")
        for place, gid in source["placed"].items():
            placed[place] = gid
    return result | {"data": packed(placed, encoding)}


def packed(gids, encoding):
    if encoding in ("csv", "xml"):
        return gids.ravel().tolist()
    compress = {"base64": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd_frame}
    return base64.b64encode(compress[encoding](gids.astype("<u4").tobytes())).decode()


def zstd_frame(data):
    """One raw block, which takes no compressor to write."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    return header + (len(data) << 3 | 1).to_bytes(3, "little") + data


def write(path, tag, raw):
    path.parent.mkdir(exist_ok=True)
    if path.suffix in (".tmx", ".tsx", ".tx"):
        path.write_bytes(ElementTree.tostring(element(tag, raw), "UTF-8", xml_declaration=True))
    else:
        path.write_text(json.dumps(raw))
    return path


def marked(**values):
    """Custom properties, as an argument of `shape`, a layer or a tile."""
    kinds = {bool: "bool", int: "int", float: "float", str: "string", dict: "class"}
    return [{"name": k, "type": kinds[type(v)], "value": v} for k, v in values.items()]


def property_element(raw):
    node, value = ElementTree.Element("property", name=raw["name"], type=raw["type"]), raw["value"]
    if isinstance(value, dict):
        ElementTree.SubElement(node, "properties").extend(map(property_element, marked(**value)))
    elif isinstance(value, str) and "\n" in value:
        node.text = value
    else:
        node.set("value", value if isinstance(value, str) else json.dumps(value))
    return node


def element(tag, raw):
    node, raw = ElementTree.Element(tag), dict(raw)
    add = ElementTree.SubElement
    if "image" in raw:
        sizes = {k: str(raw.pop("image" + k)) for k in ("width", "height") if "image" + k in raw}
        if source := raw.pop("image"):
            add(node, "image", sizes, source=source)
    if tag == "layer":
        style = {"encoding": raw.pop("encoding", "csv"), "compression": raw.pop("compression", "")}
        style = {} if raw.pop("as_elements", False) else {k: v for k, v in style.items() if v}
        data = add(node, "data", style)
        for part in raw.pop("chunks") if "chunks" in raw else [{"data": raw.pop("data")}]:
            place = {key: str(value) for key, value in part.items() if key != "data"}
            holder, gids = add(data, "chunk", place) if place else data, part["data"]
            if style:
                holder.text = f"\n {gids if isinstance(gids, str) else str(gids)[1:-1]}\n"
            else:
                holder.extend(element("tile", {"gid": gid} if gid else {}) for gid in gids)
    for key, value in raw.items():
        if key in ("polygon", "polyline"):
            add(node, key, points=" ".join(f"{p['x']},{p['y']}" for p in value))
        elif key in ("ellipse", "point", "capsule", "text"):
            add(node, key)
        elif key == "layers":
            node.extend(element(TAGS.get(each["type"], each["type"]), each) for each in value)
        elif key == "properties":
            add(node, key).extend(map(property_element, value))
        elif isinstance(value, list):
            node.extend(element(key[:-1], each) for each in value)
        elif isinstance(value, dict):
            node.append(element(key, value))
        elif key == "type" and tag not in ("object", "tile"):
            continue
        elif not (tag == "object" and key in ("width", "height") and not value):
            node.set(key, str(int(value) if isinstance(value, bool) else value))
    return node


def cells(grid):
    return set(map(tuple, np.argwhere(grid.blocked[::-1]).tolist()))


def block(rows, columns):
    return set(itertools.product(rows, columns))


def templated(folder, suffix):
    write(folder / "t" / "set.tsx", "tileset", tileset([shape(0, 0, 16, 16)], image="../sheet.png"))
    plain = {"name": "", "visible": True, "rotation": 0, "width": 32, "height": 32}
    write(folder / "t" / f"box.{suffix}", "template", {"object": plain})
    tile = {"tileset": {"firstgid": 1, "source": "set.tsx"}, "object": plain | {"gid": 1}}
    write(folder / "t" / f"tile.{suffix}", "template", tile)
    box = {"template": f"t/box.{suffix}", "x": 32, "y": 0, "width": 64, "rotation": 90}
    return group("Walls", objects("In", box, {"template": f"t/tile.{suffix}", "x": 64, "y": 32}))
