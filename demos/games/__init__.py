"""Whole games. Each has `rules`, which need no window, and a `view` for drawing and input."""

GAMES = {
    "skirmish": "Gather gold, build barracks, and raze the other side's base.",
    "horde": "Stay alive until dawn among thousands of zombies.",
    "stealth": "Steal the key and the gem, and leave without being caught.",
    "village": "Take a letter to every villager, indoors or out, before sunset.",
}
