"""The columns that own all movement state, and what keeps them in step with esper."""
