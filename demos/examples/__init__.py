"""Short programs that each teach one thing."""
