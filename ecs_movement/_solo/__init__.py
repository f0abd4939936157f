"""Plays many short ticks for one unit by itself: for a long tick, and for a preview."""
