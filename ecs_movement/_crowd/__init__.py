"""Crowds: bodies avoid each other, ease apart, make way, and pack round a shared goal."""
