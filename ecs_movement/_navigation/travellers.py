"""What links need to know of each unit that asks the way, and what their changes mean for it."""

from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, cached
from ecs_movement._maps.links import Links
from ecs_movement._navigation.tables import NO_LINK, OLD_LINK, UNORDERED, PathState
from ecs_movement._units.columns import Collider, ContactFilter, Unit

_SPEED_STEPS = 8  # To each doubling. Units of about one speed then share their searches.


class Transit(Record, saved_as="transit"):
    inside: bool = cached()
    unseen: bool = cached()  # It meets no other body.
    seconds: float = cached(0.0, 1e30)  # Since it went in.
    mask: int  # Its own, while the crowd is shown none.


class Party(Record):
    """The layers of the ground bodies that an anchor leads."""

    lacking: int  # The bits that are missing from any,
    having: int  # and those that are in any.


@inlined
def add_body(lacking: int, having: int, collider: Collider, own: ContactFilter) -> tuple[int, int]:
    """A body with no layer is admitted only where everyone is."""
    if collider.radius == 0.0 or collider.flying:
        return lacking, having
    return lacking | ~own.layer, having | (own.layer or -1)


def note_travellers(links: Links, rows: Ints, paths: Rows[PathState], places: Ints) -> None:
    """`places` says where in `paths` each of the rows is."""
    tables = links.store.rows_of((Unit, Collider, ContactFilter, Party))
    _note_travellers(rows, places, links.has_masks, links.has_durations, paths, *tables)


@kernel
def _note_travellers(
    rows: Ints,
    places: Ints,
    has_masks: bool,
    has_durations: bool,
    paths: Rows[PathState],
    units: Rows[Unit],
    colliders: Rows[Collider],
    filters: Rows[ContactFilter],
    parties: Rows[Party],
) -> None:
    """What no link asks about is left the same for all."""
    for index, row in enumerate(rows):
        path, party, lacking, having = paths[places[index]], parties[row], 0, -1
        if has_masks:
            lacking, having = add_body(party.lacking, party.having, colliders[row], filters[row])
        if (~lacking != path.every_layer or having != path.any_layer) and path.mode != UNORDERED:
            _ask_again(path, True)
        path.every_layer, path.any_layer = ~lacking, having
        path.link_speed = _rounded(units[row].top_speed) if has_durations else 0.0


@inlined
def _rounded(speed: float) -> float:
    step = 1.0
    while speed >= 2 * _SPEED_STEPS * step:
        step *= 2.0
    while 0.0 < speed < _SPEED_STEPS * step:
        step *= 0.5
    return int(speed / step + 0.5) * step


@inlined
def _ask_again(path: PathState, distrust: bool) -> None:
    path.must_look = path.stale = True
    if distrust and path.link != NO_LINK:
        path.link = OLD_LINK


@kernel
def disturb_travellers(count: int, relinked: bool, paths: Rows[PathState]) -> None:
    """After a change of links, anyone may have a better way. After one of walls, a path that ends
    at a link cannot tell whether the rest of its way is still open.
    """
    for row in range(count):
        if paths[row].mode != UNORDERED and (relinked or paths[row].link != NO_LINK):
            _ask_again(paths[row], relinked)
