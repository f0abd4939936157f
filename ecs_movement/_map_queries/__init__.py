"""What a game asks of the map, with no unit: paths, rays and room."""
