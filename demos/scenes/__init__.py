"""Every scene, by name, in the order in which Tab goes through them."""

from ..scene import Scene
from .attack import Attack
from .docking import Docking
from .flock import Flocks
from .linear import Linear
from .patrol import Patrol
from .pursuit import Pursuit
from .seek import Seek
from .swarm import Swarm
from .turning import Turning

_ALL: tuple[type[Scene], ...] = (
    Linear,
    Seek,
    Turning,
    Attack,
    Swarm,
    Patrol,
    Docking,
    Pursuit,
    Flocks,
)
SCENES = {kind.name: kind for kind in _ALL}
DEFAULT = _ALL[0].name
