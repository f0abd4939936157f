"""Shorthand for the tests of saves, and the file's layout as docs/saves.md gives it."""

import hashlib
import io
import json
import struct

import numpy as np
from support import DT

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

HEADER = struct.Struct("<8sIQQ32s")


def saved():
    stream = io.BytesIO()
    em.save(stream)
    return stream.getvalue()


def load(data):
    return em.load(io.BytesIO(data))


def opened(data):
    """A save's manifest, and the bytes of its arrays."""
    end = HEADER.size + HEADER.unpack_from(data)[2]
    return json.loads(data[HEADER.size : end]), bytearray(data[end:])


def sealed(manifest, body):
    text = json.dumps(manifest).encode()
    digest = hashlib.sha256(text + body).digest()
    return HEADER.pack(b"ECSMOVE\n", 3, len(text), len(body), digest) + text + body


def forge(data, rng):
    """Change a value or two, and mend the checksum so that the change is read."""
    manifest, body = opened(data)
    odd = [None, -1, 0, 1, 2, 40, 2**31, 2**70, 1e-300, 1e12, "", "loop", [], [[1]], True, {}]
    for _ in range(rng.integers(1, 3)):
        if rng.random() < 0.25:
            values = manifest["values"]
            column = values[rng.choice([key for key in values if key != "units"])]
            column[rng.integers(len(column))] = odd[rng.integers(len(odd))]
            continue
        chosen, offset = rng.integers(len(manifest["arrays"])), 0
        for _, element, shape in manifest["arrays"][: chosen + 1]:
            array = np.frombuffer(body, element, int(np.prod(shape)), offset)
            offset += array.nbytes
        if len(array) and array.dtype.kind == "f":
            extremes = [0, -1, 1, 1e-30, 1e12, -1e12, 1e29, np.nan, np.inf]
            array[rng.integers(len(array))] = rng.choice(extremes)
        elif len(array):
            extremes = np.array([0, -1, 1, 2, 3, 17, 127, 10**6, 2**31 - 1, 2**62])
            array[rng.integers(len(array))] = rng.choice(extremes).astype(array.dtype)
    return sealed(manifest, body)


def check_next_tick_after_a_load():
    """Run a tick, and require the same of a world that is loaded from just before it."""
    data = saved()
    run(DT)
    expected = em.state_hash()
    with fresh_world():
        load(data)
        run(DT)
        assert em.state_hash() == expected
