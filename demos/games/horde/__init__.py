"""A horde survival: one hero, thousands of chasers, bullets and walls."""
