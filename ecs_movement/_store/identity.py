"""Whose row this is, and which components the entity has."""

from ecs_movement._kernels.records import Record

NOBODY = -1  # In place of a row.


class Identity(Record):
    entity: int  # 0 in a free row.
    kinds: int  # One bit for each of our component types that the entity has.


class Tags(Record):
    bits: int  # One for each of the game's own types that a query has asked for.
