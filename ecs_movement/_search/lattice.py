"""Finds which of a block's lattice nodes have room, and which steps between them are open."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record, scratch
from ecs_movement._search.graph import BLOCK, Graph, GraphState, corner_of, lattice_shift
from ecs_movement._walls.sight import grid_fits, grid_sees
from ecs_movement._walls.view import SOLID, MapView, cell_value, grid_room, has_shapes, is_on_grid

_SIDE = BLOCK + 2  # A block, and the nodes round it.

# What a node has.
_NO_ROOM = 0
_ROOM = 1
_CLEAR = 2  # No wall can come between it and another such node beside it.


class _Window(Record):
    rooms: Annotated[NDArray[np.uint8], (np.uint8, _SIDE * _SIDE)]
    east: Annotated[NDArray[np.uint8], (np.uint8, _SIDE * _SIDE)]  # Whether that step is open.
    north: Annotated[NDArray[np.uint8], (np.uint8, _SIDE * _SIDE)]
    masks: Annotated[NDArray[np.uint8], (np.uint8, _SIDE * _SIDE)]


@helper
def find_steps(view: MapView, graph: Graph, index: int) -> None:
    state, window = graph.state[0], scratch(_Window)
    (left, bottom), shift = corner_of(state, index), lattice_shift(state)
    x, y, half = left - 1 + shift, bottom - 1 + shift, 0.5 * (_SIDE - 1)
    everywhere = grid_room(view, x + half, y + half) >= state.radius + half + 1.0
    nowhere = False
    if state.girth > BLOCK:  # A giant is slow to fit, so try the whole block first.
        everywhere = grid_fits(view, x + half, y + half, state.radius + 1.5 * half + 1.0)
        nowhere = state.radius > 1.5 * half and not grid_fits(
            view, x + half, y + half, state.radius - 1.5 * half
        )
    (height, width), needs_casts = graph.steps.shape, False
    for up in range(_SIDE):
        for across in range(_SIDE):
            column, row, room = left - 1 + across, bottom - 1 + up, _NO_ROOM
            if 0 < column < width - 1 and 0 < row < height - 1 and not nowhere:
                room = _CLEAR if everywhere else _room_at(view, state, column, row)
            window.rooms[up * _SIDE + across], needs_casts = room, needs_casts | (room == _ROOM)
    if needs_casts:
        _cast_steps(view, state, window, x, y)
    else:
        _take_all_steps(window)
    for up in range(BLOCK):
        steps = graph.steps[bottom + up, left : left + BLOCK]
        labels = graph.labels[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):
            at = (up + 1) * _SIDE + across + 1
            steps[across], labels[across] = window.masks[at], window.rooms[at] != _NO_ROOM


@inlined
def _take_all_steps(window: _Window) -> None:
    """Among nodes that are all clear or closed. A diagonal step needs both its sides open."""
    rooms = window.rooms
    for at in range(_SIDE + 1, _SIDE * (_SIDE - 1) - 1):
        east, north, west, south = (
            rooms[at + 1],
            rooms[at + _SIDE],
            rooms[at - 1],
            rooms[at - _SIDE],
        )
        mask = east >> 1 | north | west << 1 | south << 2
        mask |= (east & north & rooms[at + _SIDE + 1]) << 3 | (
            north & west & rooms[at + _SIDE - 1]
        ) << 4
        mask |= (west & south & rooms[at - _SIDE - 1]) << 5 | (
            south & east & rooms[at - _SIDE + 1]
        ) << 6
        window.masks[at] = mask if rooms[at] else 0


@inlined
def _cast_steps(view: MapView, state: GraphState, window: _Window, x: float, y: float) -> None:
    for at in range(_SIDE * _SIDE):
        east = at % _SIDE < _SIDE - 1 and _is_open(view, state, window, x, y, at, at + 1)
        north = at < _SIDE * (_SIDE - 1) and _is_open(view, state, window, x, y, at, at + _SIDE)
        window.east[at], window.north[at], window.masks[at] = east, north, 0
    for at in range(_SIDE * (_SIDE - 1)):
        if window.east[at]:
            _join(window, at, at + 1, 0)
        if window.north[at]:
            _join(window, at, at + _SIDE, 1)
        if window.east[at] & window.north[at] and window.east[at + _SIDE] & window.north[at + 1]:
            square = window.rooms[at] & window.rooms[at + 1]
            clear = square & window.rooms[at + _SIDE] & window.rooms[at + _SIDE + 1] == _CLEAR
            if clear or _sees(view, state, x, y, at, at + _SIDE + 1):
                _join(window, at, at + _SIDE + 1, 4)
            if clear or _sees(view, state, x, y, at + 1, at + _SIDE):
                _join(window, at + 1, at + _SIDE, 5)


@inlined
def _join(window: _Window, one: int, other: int, way: int) -> None:
    window.masks[one] |= 1 << way
    window.masks[other] |= 1 << (way + 2)


@inlined
def _room_at(view: MapView, state: GraphState, column: int, row: int) -> int:
    x, y, girth = column + lattice_shift(state), row + lattice_shift(state), state.girth
    if is_on_grid(view, x, y):
        value = cell_value(view, int(x), int(y))
        if value == SOLID:
            return _NO_ROOM
        if 2 * (value - 1) > girth + 1 - (girth & 1):  # A square of its girth fits.
            return _CLEAR
    if not grid_fits(view, x, y, state.radius):
        return _NO_ROOM
    # Among cells alone, the nearest that a step comes to a corner is at one of its ends.
    centred = girth & 1 == 0 or 2.0 * state.radius == girth
    return _CLEAR if centred and not has_shapes(view) else _ROOM


@inlined
def _is_open(
    view: MapView, state: GraphState, window: _Window, x: float, y: float, one: int, other: int
) -> bool:
    least = min(window.rooms[one], window.rooms[other])
    return bool(least == _CLEAR or (least == _ROOM and _sees(view, state, x, y, one, other)))


@helper
def _sees(view: MapView, state: GraphState, x: float, y: float, one: int, other: int) -> bool:
    from_x, from_y = x + one % _SIDE, y + one // _SIDE
    return grid_sees(view, from_x, from_y, x + other % _SIDE, y + other // _SIDE, state.radius)
