"""The scenes of `ecs-movement-demo`, and short examples."""
