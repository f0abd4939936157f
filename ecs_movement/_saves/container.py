"""The bytes of a save: a header, a JSON manifest and raw arrays. `docs/saves.md` has the layout."""

import hashlib
import json
import math
import struct
from typing import IO, Any

import numpy as np

from ecs_movement._store.feature import Arrays

VERSION = 3
LARGEST_SAVE = 2**30

_MAGIC = b"ECSMOVE\n"
_HEADER = struct.Struct("<8sIQQ32s")  # Magic, version, two sizes, and the SHA-256 of the rest.
_ELEMENTS = {"|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8"}
_CHUNK = 2**24


def pack(values: dict[str, Any], arrays: Arrays) -> list[bytes]:
    """The header, then the rest of the save in pieces. Equal contents give equal bytes."""
    little = {k: a.astype(a.dtype.newbyteorder("<"), copy=False) for k, a in sorted(arrays.items())}
    listing = [[name, array.dtype.str, array.shape] for name, array in little.items()]
    manifest = json.dumps(
        {"arrays": listing, "values": values}, sort_keys=True, separators=(",", ":")
    )
    pieces = [manifest.encode(), *(array.tobytes() for array in little.values())]
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    sizes = len(pieces[0]), sum(map(len, pieces[1:]))  # integers
    return [_HEADER.pack(_MAGIC, VERSION, *sizes, digest.digest()), *pieces]


def digest_of(pieces: list[bytes]) -> str:
    digest: bytes = _HEADER.unpack(pieces[0])[-1]
    return digest.hex()


def read(stream: IO[bytes]) -> tuple[int, bytes, bytes]:
    """Read one save and no further. Returns its version, its manifest and its data, all intact."""
    header = _read_up_to(stream, _HEADER.size)
    if not header or not _MAGIC.startswith(header[: len(_MAGIC)]):
        raise ValueError("this is not an ecs_movement save")
    if len(header) < _HEADER.size:
        raise ValueError("the save is cut short")
    _, version, manifest_size, data_size, expected = _HEADER.unpack(header)
    if not 1 <= version <= VERSION:
        age = "newer than" if version > VERSION else "not"
        raise ValueError(f"the save has format version {version}, {age} this release's {VERSION}")
    if _HEADER.size + manifest_size + data_size > LARGEST_SAVE:
        raise ValueError("the save is damaged, or over the size limit of 1 GiB")
    manifest, data = _read_up_to(stream, manifest_size), _read_up_to(stream, data_size)
    if len(manifest) + len(data) < manifest_size + data_size:
        raise ValueError("the save is cut short")
    digest = hashlib.sha256(manifest)
    digest.update(data)
    if digest.digest() != expected:
        raise ValueError("the save is damaged: its checksum is wrong")
    return version, manifest, data


def unpack(manifest: bytes, data: bytes) -> tuple[dict[str, Any], Arrays]:
    contents = json.loads(manifest)
    arrays: Arrays = {}
    offset = 0
    for name, element, shape in contents["arrays"]:
        sane = len(shape) <= 4 and all(type(side) is int and side >= 0 for side in shape)
        if element not in _ELEMENTS or not sane or not isinstance(name, str) or name in arrays:
            raise ValueError(f"array {name!r} is badly described")
        array = np.frombuffer(data, element, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes
        # The copy is aligned, writable and in this machine's byte order, as kernels need.
        native = array.astype(array.dtype.newbyteorder("="))
        arrays[name] = native.view(np.uint8) != 0 if element == "|b1" else native
    if offset != len(data):
        raise ValueError("the arrays do not fill the data")
    return dict(contents["values"]), arrays


def _read_up_to(stream: IO[bytes], size: int) -> bytes:
    """In chunks, so that a false size costs no memory."""
    chunks = []
    while size and (chunk := stream.read(min(size, _CHUNK))):
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
