"""A squad on a web page's canvas, whose y points down. It marches to where you click."""

import math
from typing import Any

import esper
import numpy as np
from js import document, requestAnimationFrame
from pyodide.ffi import create_proxy

import ecs_movement as em

CELL, RADIUS = 20, 7


class Game:
    def __init__(self) -> None:
        self.canvas, self.status = map(document.getElementById, ("screen", "status"))
        self.pen = self.canvas.getContext("2d")
        self.step, self.last_frame = em.FixedStep(60), math.inf

        em.add_systems()
        self.walls = np.zeros((self.canvas.height // CELL, self.canvas.width // CELL), bool)
        self.walls[:9, 19:21] = self.walls[15:, 19:21] = True
        em.set_map(em.GridMap(self.walls, CELL))
        self.soldiers = [
            esper.create_entity(em.Position(x, y), em.Heading(0), em.Speed(160), em.Body(RADIUS))
            for x in range(80, 180, 20)
            for y in range(80, 180, 20)
        ]
        self.squad = em.create_formation(self.soldiers, em.Box(20))
        em.subscribe(em.ARRIVED, self.on_arrival)

    def start(self) -> None:
        # JavaScript can keep a Python function only through a proxy.
        self.canvas.addEventListener("click", create_proxy(self.on_click))
        self.next_frame = create_proxy(self.on_frame)
        requestAnimationFrame(self.next_frame)
        self.status.textContent = "Click to move."

    def on_click(self, event: Any) -> None:
        scale = self.canvas.width / self.canvas.clientWidth  # A narrow window shrinks the canvas.
        em.move(self.squad, (event.offsetX * scale, event.offsetY * scale))
        self.status.textContent = "Marching."

    def on_arrival(self, event: em.Event) -> None:
        self.status.textContent = "Arrived."

    def on_frame(self, milliseconds: float) -> None:
        self.step.advance(max(milliseconds - self.last_frame, 0) / 1000)
        self.last_frame = milliseconds
        self.draw()
        requestAnimationFrame(self.next_frame)

    def draw(self) -> None:
        pen = self.pen
        pen.clearRect(0, 0, self.canvas.width, self.canvas.height)
        pen.fillStyle = "slategray"
        for row, column in np.argwhere(self.walls).tolist():
            pen.fillRect(column * CELL, row * CELL, CELL, CELL)
        pen.fillStyle = "skyblue"
        for x, y in em.positions(self.soldiers, alpha=self.step.alpha).tolist():
            pen.beginPath()
            pen.arc(x, y, RADIUS, 0, math.tau)
            pen.fill()
