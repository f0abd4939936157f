"""Formations: an anchor that takes orders, and members that keep their slots round it.

The game's side    commands, components, shapes, system
Who is where       formations, roster, succession, fitting; assignment, auction
Each tick          drill runs narrows and march before the movers, and swaps and review after them
Parts of march     survey, pace, facing, foresight, keeping
"""
