"""Areas that tell the game when a unit comes in or goes out."""
