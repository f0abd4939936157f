"""A village from Tiled: a player, a pet and villagers, who all go in and out of doors."""
