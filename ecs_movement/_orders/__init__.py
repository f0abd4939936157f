"""What a game tells a unit to do, and how it hears that it is done."""
