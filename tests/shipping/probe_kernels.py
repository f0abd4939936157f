"""Builds a module from a few kernels of every shape: python probe_kernels.py FOLDER KERNEL ..."""

import math
import os
import sys
from pathlib import Path
from typing import NamedTuple

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Floats, Int8, Ints, Points, Record, Rows


class Item(Record):
    count: Int8
    price: float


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
