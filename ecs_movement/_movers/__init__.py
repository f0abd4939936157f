"""The three movers, and the components that set their limits."""
