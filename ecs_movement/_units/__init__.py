"""The columns that the tick's phases share, and the components that live in them."""
