"""Short programs that each teach one thing: `python -m ecs_movement_demos.examples.NAME`."""
