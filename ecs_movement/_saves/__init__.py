"""Saving, loading and hashing a world."""
