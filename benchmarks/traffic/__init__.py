"""The traffic suite: groups on generated and real levels, judged by path distance."""
