"""What a game can see of a loaded world. The first release wrote `data/version_1` with these."""

import esper

import ecs_movement as em

READINGS = {
    em.Speed: ["current"],
    em.TurnRadius: ["current"],
    em.Route: ["index"],
    em.MoveTarget: ["x", "y"],
    em.Formation: ["members", "hidden"],
    em.FormationSlot: ["current", "x", "y"],
}


def reading(component, name):
    try:
        return getattr(component, name)
    except ValueError:
        return "shared"


def seen(entities):
    """For each entity: its velocity, and its components with all that they read back."""
    return [
        {
            "velocity": em.velocities(entity)[0].tolist(),
            **{
                type(each).__name__: [
                    repr(each),
                    *(reading(each, name) for name in READINGS.get(type(each), ())),
                ]
                for each in esper.components_for_entity(entity)
            },
        }
        for entity in entities
    ]


def play(entities, seconds=20):
    """How each order ends, by its unit's place among `entities`."""
    endings = {}
    for name in (em.ARRIVED, em.FAILED):
        em.subscribe(name, lambda event: endings.update({event.entity: event.reason or "arrived"}))
    for _ in range(30 * seconds):
        esper.process(1 / 30)
    return [endings.get(entity) for entity in entities]
