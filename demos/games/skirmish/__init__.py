"""A strategy skirmish: workers, buildings, soldiers and a computer opponent."""
