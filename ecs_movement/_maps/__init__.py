"""What a game edits: the grid, its terrain, and obstacles."""
