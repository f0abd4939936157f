"""Every scene, by name, in the order in which Tab goes through them."""

from ..scene import Scene
from .arena import Arena
from .army import Army
from .attack import Attack
from .crowd import Crowd
from .docking import Docking
from .flock import Flocks
from .formation import Rings
from .hamlet import Hamlet
from .linear import Linear
from .maze import Maze
from .patrol import Patrol
from .pursuit import Pursuit
from .rts import Rts
from .seek import Seek
from .space import Space
from .squadron import Squadron
from .swarm import Swarm
from .traffic import Traffic
from .turning import Turning

_ALL: tuple[type[Scene], ...] = (
    Rts,
    Linear,
    Seek,
    Turning,
    Attack,
    Swarm,
    Patrol,
    Docking,
    Pursuit,
    Flocks,
    Rings,
    Army,
    Squadron,
    Crowd,
    Maze,
    Hamlet,
    Traffic,
    Arena,
    Space,
)
SCENES = {kind.name: kind for kind in _ALL}
DEFAULT = _ALL[0].name
