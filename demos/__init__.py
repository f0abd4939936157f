"""Demo scenes and examples for ecs_movement."""
