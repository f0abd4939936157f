"""The library with pygame-ce, whose y points down. Click to send the ships; they face the mouse."""

import math

import esper
import pygame

import ecs_movement as em


class Game:
    def __init__(self) -> None:
        self.screen = pygame.display.set_mode((800, 500))
        em.add_systems()
        self.step, self.aim = em.FixedStep(30), em.Facing(rate=8)
        speed = em.Speed(220, acceleration=600, braking=600)
        self.ships = [
            esper.create_entity(em.Position(100, 100 + 40 * n), speed, em.Body(12), self.aim)
            for n in range(8)
        ]

    def frame(self, seconds: float) -> bool:
        """Returns whether to go on."""
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return False
            if event.type == pygame.MOUSEMOTION:
                self.aim.target = event.pos
            if event.type == pygame.MOUSEBUTTONDOWN:
                em.move(self.ships, event.pos)
        self.step.advance(seconds)

        # With alpha, 30 ticks a second look smooth at any frame rate.
        points = em.positions(self.ships, alpha=self.step.alpha).tolist()
        angles = em.facings(self.ships, alpha=self.step.alpha).tolist()
        self.screen.fill("black")
        for (x, y), angle in zip(points, angles, strict=True):
            pygame.draw.circle(self.screen, "skyblue", (x, y), 12)
            nose = x + 18 * math.cos(angle), y + 18 * math.sin(angle)
            pygame.draw.line(self.screen, "white", (x, y), nose, 3)
        pygame.display.flip()
        return True


if __name__ == "__main__":
    game, clock = Game(), pygame.time.Clock()
    while game.frame(clock.tick(120) / 1000):
        pass
