"""Maps: ground bodies find their way round walls, and never cross one."""
