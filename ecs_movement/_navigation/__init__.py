"""Units among walls: they follow paths, and never cross a wall."""
