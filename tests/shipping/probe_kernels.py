"""Builds a module from a few kernels of every shape: python probe_kernels.py FOLDER KERNEL ..."""

import math
import os
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Floats, Int8, Ints, Points, Record, Rows, scratch


class Item(Record):
    count: Int8
    price: float


class Notes(Record):
    values: Annotated[np.ndarray, (np.float64, 4)]


class Shelf(NamedTuple):
    items: Rows[Item]
    discount: float


class Shop(NamedTuple):
    shelf: Shelf
    place: tuple[int, int]
    is_open: bool


class Bill(NamedTuple):
    total: float
    details: tuple[int, bool]


@kernel
def sell(shop: Shop, takings: Points) -> Bill:
    total, items = 0.0, shop.shelf.items
    for row in range(len(items)):
        total += items[row].count * (items[row].price - shop.shelf.discount)
    takings[shop.place] = total
    return Bill(total, (takings.shape[1], not shop.is_open))


@kernel
def complain(values: Floats) -> None:
    if len(values):
        raise ValueError("not empty")


@kernel
def visit(start: int, stop: int, visits: Ints, prices: Floats) -> float:
    dearest = 0.0
    for item in range(start, stop):
        if prices[item] < 0.0:
            raise ValueError("negative")
        visits[item] += 1
        dearest = max(dearest, prices[item])
    return dearest


@kernel
def add_to(amounts: Ints, totals: Ints) -> int:
    whole = 0
    for item in range(len(amounts)):
        totals[item] += amounts[item]
        whole += totals[item]
    return whole


@inlined
def lead(a: Floats, b: Floats) -> float:
    """Long enough that a helper which has it stays apart, and returns its result through memory."""
    total = 0.0
    for place in range(1, len(a)):
        total += a[place] - a[place - 1]
    for place in range(1, len(b)):
        total -= b[place] - b[place - 1]
    for place in range(min(len(a), len(b))):
        total += a[place] // b[place] - b[place] % a[place]
    return total


@helper
def leader_first(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return (a, b) if lead(a, b) > 0.0 else (b, a)


@kernel
def order(a: Floats, b: Floats, c: Floats) -> tuple[int, float, float]:
    """The notes lie on the stack beside the helper's results, which must not spill into them."""
    notes = scratch(Notes).values
    for place in range(len(notes)):
        notes[place] = a[place % len(a)]
    first, second = leader_first(a, b)
    first, third = leader_first(first, c)
    kept = 0.0
    for place in range(len(notes)):
        kept += notes[(place + len(first)) % len(notes)]
    return len(first), second[1] + third[1], kept


@helper
def leader(a: Floats, b: Floats) -> tuple[bool, Floats]:
    return (True, a) if lead(a, b) > 0.0 else (False, b)


@kernel
def mixed(a: Floats, b: Floats) -> bool:
    return leader(leader(a, b)[1], a)[0]


@kernel
def wave(angle: float) -> float:
    return math.sin(angle) + math.atan2(angle, 2.0)


if __name__ == "__main__":
    from wheelbuild.compiling import compile_kernel
    from wheelbuild.linking import link
    from wheelbuild.targets import TARGETS, this_platform

    target = TARGETS[os.environ.get("PROBE_TARGET") or this_platform()]
    try:
        kernels = [compile_kernel(f"__main__.{name}", [target]) for name in sys.argv[2:]]
        link(kernels, target, Path(sys.argv[1]))
    except ValueError as error:
        print(error)
