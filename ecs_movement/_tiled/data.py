"""Decodes the tiles of a Tiled layer into an array."""

import base64
import contextlib
import importlib
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_TILES = 8192  # A side. It bounds the memory that a small, well compressed file can ask for.
ID_BITS = 0x0FFFFFFF  # The rest of a global tile id, or gid, says how the tile is flipped.

Gids = NDArray[np.uint32]


class Chunk(NamedTuple):
    """A rectangle of tiles as it was saved. A layer of a finite map has just one."""

    column: int
    row: int
    width: int
    height: int
    data: Any  # Text, or a list of gids.
    encoding: str = "csv"
    compression: str = ""


class Tiles(NamedTuple):
    """A layer's gids, from the top row down, and the place on the map of the first."""

    gids: Gids
    column: int
    row: int


def decode(chunks: Iterable[Chunk]) -> Tiles:
    """The smallest rectangle that holds all of the tiles."""
    pieces = [Tiles(gids, c.column, c.row) for c in chunks if (gids := _gids_of(c)).any()]
    if not pieces:
        return Tiles(np.zeros((0, 0), np.uint32), 0, 0)
    left, top = min(each.column for each in pieces), min(each.row for each in pieces)
    width = max(each.column + each.gids.shape[1] for each in pieces) - left
    height = max(each.row + each.gids.shape[0] for each in pieces) - top
    check_span(width, height)
    whole = np.zeros((height, width), np.uint32)
    for gids, column, row in pieces:
        whole[row - top :, column - left :][: gids.shape[0], : gids.shape[1]] = gids
    whole *= (whole & ID_BITS) != 0  # A flipped empty cell is still empty.
    rows, columns = np.flatnonzero(whole.any(axis=1)), np.flatnonzero(whole.any(axis=0))
    if not len(rows):
        return decode([])
    used = whole[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Tiles(used, left + int(columns[0]), top + int(rows[0]))


def check_span(width: int, height: int) -> None:
    if max(width, height) > MOST_TILES:
        raise ValueError(
            f"it spans {width} by {height} tiles: the limits are 8,192 tiles a side for a layer, "
            "and 4,096 cells a side for a grid"
        )


def _gids_of(chunk: Chunk) -> Gids:
    check_span(chunk.width, chunk.height)
    count = chunk.width * chunk.height
    if not isinstance(chunk.data, str):
        gids = np.array(chunk.data).ravel()
    elif chunk.encoding == "csv":
        gids = _from_csv(chunk.data)
    elif chunk.encoding == "base64":
        gids = _from_base64(chunk.data, chunk.compression, 4 * count)
    else:
        raise ValueError(f"its encoding, {chunk.encoding!r}, is unknown")
    if len(gids) != count:
        amount = "few" if len(gids) < count else "many"
        raise ValueError(f"its data has too {amount} tiles for {chunk.width} by {chunk.height}")
    if count and gids.dtype != np.uint32:
        is_whole = gids.dtype.kind in "iu"
        if not is_whole or gids.min() < 0 or gids.max() > 0xFFFFFFFF:
            raise ValueError("its data holds something other than tile ids")
    return gids.astype(np.uint32, copy=False).reshape(chunk.height, chunk.width)


def _from_csv(text: str) -> NDArray[Any]:
    packed = text.encode().translate(None, b" \t\r\n")
    # numpy reads a blank as a number, and older releases stop at other faults with no error.
    if packed.translate(None, b"0123456789,") or b",," in b"," + packed + b",":
        raise ValueError("its CSV data holds something other than tile ids")
    return np.fromstring(text, np.int64, sep=",")


def _from_base64(text: str, compression: str, size: int) -> NDArray[Any]:
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError as error:
        raise ValueError(f"its base64 data is damaged: {error}") from None
    if compression in ("zlib", "gzip"):
        data = _inflate(data, compression, size)
    elif compression == "zstd":
        data = _from_zstd(data)
    elif compression:
        raise ValueError(f"its compression, {compression!r}, is unknown")
    if len(data) % 4:
        raise ValueError("its data ends partway through a tile")
    return np.frombuffer(data, "<u4")


def _inflate(data: bytes, compression: str, size: int) -> bytes:
    """It stops one tile past `size`, which is enough to show that there are too many."""
    stream = zlib.decompressobj(zlib.MAX_WBITS + 32)  # Takes either header.
    try:
        data = stream.decompress(data, size + 4)
    except zlib.error as error:
        raise ValueError(f"its {compression} data is damaged: {error}") from None
    if not stream.eof and len(data) <= size:
        raise ValueError(f"its {compression} data is cut short")
    return data


def _from_zstd(data: bytes) -> bytes:
    module = None
    for name in "zstd", "compression.zstd":  # arcade's choice, and Python's from 3.14.
        with contextlib.suppress(ImportError):
            module = importlib.import_module(name)
    if module is None:
        raise ValueError("it is compressed with zstd: `pip install zstd`, or save it with zlib")
    try:
        return bytes(module.decompress(data))
    except Exception as error:  # Each module has an error class of its own.
        raise ValueError(f"its zstd data is damaged: {error}") from None
