"""Drawing with arcade."""
