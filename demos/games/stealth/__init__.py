"""A stealth level on a Tiled map, drawn with sprites."""
