"""Formations: shapes, slot assignment and pace."""
