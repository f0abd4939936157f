"""Plane geometry on plain numbers. It knows nothing of units or worlds."""
