"""Finds ways through a map. It knows nothing of units."""
