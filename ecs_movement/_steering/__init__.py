"""Flee, Wander and Flock."""
