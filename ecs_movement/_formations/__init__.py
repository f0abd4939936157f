"""Formations: shapes, slot assignment and pace."""

from ecs_movement._formations.commands import create_formation, disband
from ecs_movement._formations.components import Formation, FormationSlot, Rank
from ecs_movement._formations.shapes import Box, Column, Custom, Line, Ring, Shape, Wedge
from ecs_movement._formations.system import FormationSystem

__all__ = [
    "Box",
    "Column",
    "Custom",
    "Formation",
    "FormationSlot",
    "FormationSystem",
    "Line",
    "Rank",
    "Ring",
    "Shape",
    "Wedge",
    "create_formation",
    "disband",
]
