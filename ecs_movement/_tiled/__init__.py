"""Reads levels made with the Tiled map editor."""
