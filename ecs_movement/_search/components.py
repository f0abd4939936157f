"""Which regions lead to each other, by union and find. Those that do share a number in `roots`."""

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid
from ecs_movement._search.graph import ENTRANCES, REGIONS, Graph, span_of

Window = tuple[int, int, int, int]  # Of blocks: bottom, top, left and right.

# The columns of the scratch table, which has a row for each region.
_PARENT = 0
_COMPONENT = 1  # Of the set that a region heads, or 0.
_HEAD = 2  # Of the set that has the component of this number, or 0.
COLUMNS = 3


@kernel
def label_components(graph: Graph, changed: Window, sets: IntGrid) -> None:
    """`changed` holds every block whose regions are new since the last call."""
    state, (bottom, top, left, right) = graph.state[0], changed
    whole = 0, state.rows, 0, state.columns
    window = max(bottom - 1, 0), min(top + 1, whole[1]), max(left - 1, 0), min(right + 1, whole[3])
    _join_regions(graph, window, sets)
    is_local = window != whole and _match_rim(graph, window, changed, sets)
    if not (is_local and _label(graph, changed, sets, True)):
        if window != whole:
            _join_regions(graph, whole, sets)
        _label(graph, whole, sets, False)


@inlined
def _head_of(sets: IntGrid, region: int) -> int:
    while sets[region, _PARENT] != region:
        sets[region, _PARENT] = sets[sets[region, _PARENT], _PARENT]
        region = int(sets[region, _PARENT])
    return region


@inlined
def _is_in(window: Window, row: int, column: int) -> bool:
    return window[0] <= row < window[1] and window[2] <= column < window[3]


@helper
def _join_regions(graph: Graph, window: Window, sets: IntGrid) -> None:
    """Make a set of those that lead to each other within a window."""
    (bottom, top, left, right), columns = window, graph.state[0].columns
    is_whole = (top - bottom) * (right - left) == len(graph.blocks)
    for joining in (False, True):
        for row in range(bottom, top):
            for index in range(row * columns + left, row * columns + right):
                first, end = span_of(graph.blocks[index], ENTRANCES if joining else REGIONS)
                for place in range(first, end):
                    if not joining:
                        sets[place, _PARENT], sets[place, _COMPONENT] = place, 0
                        sets[graph.roots[place], _HEAD] = 0
                    elif graph.entrances[place].twin < place:
                        twin = graph.entrances[graph.entrances[place].twin]
                        if is_whole or _is_in(window, twin.block // columns, twin.block % columns):
                            one = _head_of(sets, graph.entrances[place].region)
                            other = _head_of(sets, twin.region)
                            sets[max(one, other), _PARENT] = min(one, other)


@helper
def _match_rim(graph: Graph, window: Window, changed: Window, sets: IntGrid) -> bool:
    """Whether the blocks round an edit have one set for each old component, and the reverse.

    If so, nothing has been joined or parted, and the rest of the map can keep its numbers.
    """
    for row in range(window[0], window[1]):
        for column in range(window[2], window[3]):
            first, end = span_of(graph.blocks[row * graph.state[0].columns + column], REGIONS)
            for region in range(first, first if _is_in(changed, row, column) else end):
                head, component = _head_of(sets, region), graph.roots[region]
                if sets[head, _COMPONENT] == 0 and sets[component, _HEAD] == 0:
                    sets[head, _COMPONENT], sets[component, _HEAD] = component, head
                elif sets[head, _COMPONENT] != component:
                    return False
    return True


@helper
def _label(graph: Graph, window: Window, sets: IntGrid, from_rim: bool) -> bool:
    """False if some region does not lead to the rim, and so needs a new number."""
    (bottom, top, left, right), columns = window, graph.state[0].columns
    for row in range(bottom, top):
        for index in range(row * columns + left, row * columns + right):
            first, end = span_of(graph.blocks[index], REGIONS)
            for region in range(first, end):
                head = _head_of(sets, region)
                graph.roots[region] = sets[head, _COMPONENT] if from_rim else head
                if not graph.roots[region]:
                    return False
    return True
