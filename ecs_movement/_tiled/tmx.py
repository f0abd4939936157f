"""Rewrites Tiled's XML as its JSON, so that both formats take one path from there on.

It covers maps, tilesets and templates, and only where things are and how they are marked.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element

Raw = dict[str, Any]

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_INTEGERS = {"id", "gid", "firstgid", "tilecount", "tilewidth", "tileheight", "infinite"}
_INTEGERS |= {"hexsidelength"}
_NUMBERS = {"x", "y", "width", "height", "rotation", "offsetx", "offsety", "parallaxx", "parallaxy"}


def as_json(root: Element) -> Raw:
    if root.tag == "tileset":
        return _tileset(root) | {"type": "tileset"}
    raw = _attributes(root) | {"type": root.tag}
    if root.tag == "template":
        return raw | _child(root, "tileset", _attributes) | _child(root, "object", _object)
    return raw | {
        "tilesets": [_tileset(each) for each in root.findall("tileset")],
        "layers": _layers(root),
    }


def _attributes(element: Element) -> Raw:
    raw: Raw = element.attrib | _child(element, "properties", _properties)
    for key, text in element.attrib.items():
        try:
            if key in _INTEGERS:
                raw[key] = int(text)
            elif key in _NUMBERS:
                raw[key] = int(text) if text.lstrip("-").isdigit() else float(text)
        except ValueError:
            raise ValueError(f"<{element.tag}> has {key}={text!r}, not a number") from None
    return raw


def _properties(element: Element) -> Raw:
    return {each.attrib["name"]: _value(each) for each in element.findall("property")}


def _value(element: Element) -> Any:
    kind, text = element.get("type"), element.get("value", element.text or "")
    if kind == "class":
        return _child(element, "properties", _properties).get("properties", {})
    if kind == "list":
        return [_value(each) for each in element.findall("item")]
    if kind == "bool":
        return text.strip().lower() in ("true", "1")
    if kind not in ("int", "object", "float"):
        return text
    try:
        return float(text or 0) if kind == "float" else round(Decimal(text or 0))
    except (ValueError, ArithmeticError):
        raise ValueError(f"property {element.get('name')!r} is {text!r}, not a number") from None


def _child(parent: Element, tag: str, convert: Callable[[Element], Raw]) -> Raw:
    child = parent.find(tag)
    return {} if child is None else {tag: convert(child)}


def _layers(parent: Element) -> list[Raw]:
    return [_layer(each) for each in parent if each.tag in _LAYER_TYPES]


def _layer(element: Element) -> Raw:
    raw = _attributes(element) | {"type": _LAYER_TYPES[element.tag]}
    raw["layers"] = _layers(element)
    raw["objects"] = [_object(each) for each in element.findall("object")]
    for data in element.findall("data"):
        raw |= data.attrib
        is_text = "encoding" in data.attrib
        if chunks := data.findall("chunk"):
            raw["chunks"] = [_attributes(each) | {"data": _data(each, is_text)} for each in chunks]
        elif tiles := _data(data, is_text):
            raw["data"] = tiles
    return raw


def _data(element: Element, is_text: bool) -> str | list[int]:
    if is_text:
        return (element.text or "").strip()
    return [int(tile.get("gid", 0)) for tile in element.findall("tile")]


def _object(element: Element) -> Raw:
    raw = _attributes(element)
    for child in element:
        if child.tag in ("polygon", "polyline"):
            pairs = (point.split(",") for point in child.attrib["points"].split())
            raw[child.tag] = [{"x": float(x), "y": float(y)} for x, y in pairs]
        elif child.tag in ("ellipse", "capsule", "point", "text"):
            raw[child.tag] = True
        elif child.tag != "properties":
            raise ValueError(f"object {raw.get('id')} has a shape that is unknown: <{child.tag}>")
    return raw


def _tileset(element: Element) -> Raw:
    raw = _attributes(element) | _image(element) | _child(element, "tileoffset", _attributes)
    raw |= _child(element, "grid", _attributes)
    raw["tiles"] = [
        _attributes(tile) | _image(tile) | _child(tile, "objectgroup", _layer)
        for tile in element.findall("tile")
    ]
    return raw


def _image(parent: Element) -> Raw:
    image = parent.find("image")
    if image is None:
        return {}
    raw = _attributes(image)
    sizes = {f"image{key}": raw[key] for key in ("width", "height") if key in raw}
    return sizes | {"image": raw.get("source", "")}
