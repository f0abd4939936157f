"""Maps, and finding the way on them."""
