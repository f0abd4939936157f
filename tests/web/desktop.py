"""Lends scipy, shapely and Pillow to tests in Pyodide, which use them as references and tools.

    python desktop.py ASKED TOLD     # on the desktop, with two named pipes

It makes each call that it is sent. Arrays and plain values are copied across. Whatever belongs to a
lent package stays on the desktop, and crosses as a number. `in_pyodide.py` is the other end.
"""

import io
import pickle
import sys
from types import ModuleType

LENT = ("scipy", "shapely", "PIL")


def packed(value, number_of):
    """Its size in 8 bytes, then its pickle."""
    file = io.BytesIO()
    pickler = type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(number_of)})
    pickler(file, 4).dump(value)
    return file.tell().to_bytes(8) + file.getvalue()


def unpacked(data, thing_of):
    unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": staticmethod(thing_of)})
    return unpickler(io.BytesIO(data)).load()


def serve(asked, told):
    kept = []

    def number_of(thing):
        home = str(getattr(thing, "__module__", "")).partition(".")[0]
        if home in LENT or isinstance(thing, ModuleType):
            kept.append(thing)
            return len(kept) - 1
        return None

    while size := int.from_bytes(asked.read(8)):
        function, arguments, options = unpacked(asked.read(size), kept.__getitem__)
        try:
            answer = function(*arguments, **options), None
        except Exception as error:
            answer = None, error
        told.write(packed(answer, number_of))
        told.flush()


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as asked, open(sys.argv[2], "wb") as told:
        serve(asked, told)
