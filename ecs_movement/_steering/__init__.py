"""Steering behaviours, one to a file, and the sum through which they all act."""
