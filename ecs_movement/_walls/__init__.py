"""The geometry of walls: where a disc fits, and how far it can go."""
