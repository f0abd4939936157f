"""Formations: an anchor that takes orders, and members that keep their slots round it.

The game's side    commands, components, shapes
Who is where       membership, roster, succession, fitting; swaps, displacement
Each tick          marching, which runs pace, then slots and files once the anchor has moved
"""
