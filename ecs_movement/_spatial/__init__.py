"""The neighbour index and the queries on it."""
