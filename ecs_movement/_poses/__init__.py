"""Poses that follow from others: riders, facings, and the blend between two ticks."""
