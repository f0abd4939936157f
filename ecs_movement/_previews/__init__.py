"""Where a unit will go, worked out on copies so that the simulation never knows."""
