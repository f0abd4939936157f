"""Crowds: bodies avoid each other, give way, ease apart, and pack round a shared goal."""
