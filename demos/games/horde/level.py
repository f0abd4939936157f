"""The map, and the gates where zombies come in."""

import numpy as np

import ecs_movement as em

CELL = 32.0
ROWS, COLUMNS = 44, 64
WIDTH, HEIGHT = COLUMNS * CELL, ROWS * CELL
CENTRE = (WIDTH / 2, HEIGHT / 2)
GATE_SIZE = 200.0
GATES = np.array([(x, y) for x in (140, WIDTH / 2, WIDTH - 140) for y in (140, HEIGHT - 140)])


def make_map() -> em.GridMap:
    quarter = np.zeros((ROWS // 2, COLUMNS // 2), bool)
    quarter[0] = quarter[:, 0] = True
    quarter[15, 21:28] = quarter[15:19, 21] = True  # A corner of the yard in the middle.
    quarter[8:11, 10:13] = quarter[8:10, 22:25] = quarter[17:, 11:13] = True
    half = np.hstack([quarter, quarter[:, ::-1]])
    return em.GridMap(np.vstack([half, half[::-1]]), CELL)
