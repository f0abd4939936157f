"""Bodies that avoid and jostle each other."""
