"""Brings a save from another release up to this one. Its cache is dropped, and worked out again."""

import hashlib
from functools import cache
from typing import Any

import numpy as np

from ecs_movement._kernels.records import Record
from ecs_movement._saves.capture import CACHE
from ecs_movement._store.feature import Arrays

# Raise this when a cached field changes its meaning, but not its name or its range.
_CACHE_REVISION = 1

# What version 1 kept that is durable, by its name then and now. The rest was solver state.
_RENAMED = {
    "unit/pace": "unit/speed_cap",
    "unit/awaiting": "unit/awaits_members",
    "anchor/hidden": "unit/hidden",
    "anchor/path_radius": "collider/path_radius",
    "anchor/overdue": "anchor/ticks_unassigned",
    "anchor/reversing": "anchor/coming_about",
    "anchor/reach": "anchor/extent",
    "anchor/pitch": "anchor/file_spacing",
    "post/slot": "slot/index",
    "post/ahead": "slot/ahead",
    "post/left": "slot/left",
    "trail/home_ahead": "file_place/home_ahead",
    "trail/home_left": "file_place/home_left",
    "trail/x": "file_place/x",
    "trail/y": "file_place/y",
    "trail/laid": "file_place/laid",
}
_MAP_SOLVER_STATE = ("flags", "searches", "corner_counts", "corners", "charted")
_SOLVER_STATE = ("way/", "crowd/", "effort/", "post/", "trail/", "anchor/")


@cache
def cache_key() -> str:
    """Equal in two releases only if they cache the same things."""
    layout = [
        (name, field, record.dtype[field].str, marks.low, marks.high)
        for name, record in sorted(Record.by_saved_name.items())
        for field, marks in record.saved_fields.items()
        if not marks.durable
    ]
    return hashlib.sha256(repr((_CACHE_REVISION, layout)).encode()).hexdigest()[:16]


def migrated(version: int, values: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    if version == 1:
        return values, _from_version_1(arrays)
    if values.pop("cache") != [cache_key()]:
        arrays = {name: array for name, array in arrays.items() if not name.startswith(CACHE)}
    return values, arrays


def _from_version_1(old: Arrays) -> Arrays:
    anchors = Record.by_saved_name["anchor"].saved_fields
    kept = {f"anchor/{field}" for field, marks in anchors.items() if marks.durable}
    arrays: Arrays = {}
    for name, array in old.items():
        field = name.removeprefix("state/")
        if field in _RENAMED:
            arrays[f"state/{_RENAMED[field]}"] = array
        elif field in kept or not (
            field.startswith(_SOLVER_STATE)
            or name.removeprefix("feature/map/") in _MAP_SOLVER_STATE
        ):
            arrays[name] = array
    if "state/way/reversing" in old and "state/unit/speed" in old:  # Speed had no sign.
        speeds = old["state/unit/speed"]
        arrays["state/unit/speed"] = np.where(old["state/way/reversing"], -speeds, speeds)
    return arrays
