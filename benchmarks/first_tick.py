"""A small game with every feature, which ends after its first tick."""

import esper
import numpy as np

import ecs_movement as em


def unit(x, y, *parts):
    return esper.create_entity(em.Position(x, y), em.Heading(0), em.Speed(100), *parts)


em.add_systems()
blocked = np.zeros((32, 32), bool)
blocked[4:, 16] = True
em.set_map(em.GridMap(blocked, 20))
scout = unit(50, 50, em.Wander(), em.Flock())
unit(60, 50, em.Flee(scout), em.Flock())
unit(90, 90, em.TurnRate(3), em.MoveTarget.following(scout, lead=True))
unit(90, 200, em.TurnRadius(30), em.Route([(200, 200), (200, 300)], repeat="loop"))
unit(90, 300, em.TurnRadius(30), em.MoveTarget(200, 400), em.AttackRun(80))
em.push(unit(90, 400, em.Drive(10, 0)), (0, 20))
squad = [unit(40 + 12 * place, 500, em.Body(5)) for place in range(9)]
em.move(em.create_formation(squad, em.Box(15)), (500, 500))
esper.process(1 / 60)
