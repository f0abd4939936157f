"""Pairing points with places, for the least total squared distance."""
