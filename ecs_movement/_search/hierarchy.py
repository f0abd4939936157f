"""A coarse graph over the blocks, after HPA* (Botea, Mueller and Schaeffer, 2004).

+----o----+      Each stretch by which one block leads to another has one entrance, and a block
|  ###    o      knows the cost between any two of its entrances. The parts of a block that hang
o    #    |      together are its regions. Regions that lead to each other share a component,
+-o--#--o-+      which tells at once whether there is a way.
"""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._search.blocks import (
    clear_distances,
    distance_at,
    load_block,
    set_distance,
    spread_distances,
)
from ecs_movement._search.graph import (
    BLOCK,
    COSTS,
    EDGE_REACH,
    EDGES,
    END,
    ENTRANCES,
    FIRST,
    NODES,
    REGIONS,
    SHEET,
    STRIDE,
    Crossing,
    Graph,
    block_of,
    cell_of_node,
    claim,
    corner_of,
    direction,
    first_edge,
    lattice_weight,
    node_at,
    number_in_cell,
    octile,
    pair_index,
    point_of,
    region_of,
    span_of,
    spot_of,
)
from ecs_movement._walls.view import MapView

_USUAL_ENTRANCES = 8  # A block that has more finds them twice: once to count them.
_OFF_MIDDLE = (
    0.02  # An entrance goes on cheap ground, but each cell off the middle adds this share.
)


@helper
def link_block(view: MapView, graph: Graph, index: int, crossings: Rows[Crossing]) -> bool:
    """Its regions, its entrances, and the costs between them. False if a pool must grow first."""
    block = graph.blocks[index]
    _note_evenness(view, graph, index)
    regions = _label_regions(graph, index)
    if not (
        claim(graph, index, REGIONS, regions) and claim(graph, index, ENTRANCES, _USUAL_ENTRANCES)
    ):
        return False
    count = _place_entrances(view, graph, index, crossings)
    if count > block.rooms[ENTRANCES]:
        if not claim(graph, index, ENTRANCES, count):
            return False
        _place_entrances(view, graph, index, crossings)
    block.counts[ENTRANCES] = count
    if not claim(graph, index, COSTS, pair_index(count, 0)):
        return False
    first, costs = int(block.starts[ENTRANCES]), int(block.starts[COSTS])
    for slot in range(1, count):
        entrance, flooded = graph.entrances[first + slot], False
        for other_slot in range(slot):
            other, cost = graph.entrances[first + other_slot], math.inf
            if block.plain:
                cost = block.weight * octile(other.x - entrance.x, other.y - entrance.y)
            elif other.region == entrance.region:
                if not flooded:
                    clear_distances(graph, index)
                    set_distance(graph, entrance.spot, 0.0)
                    flooded = spread_distances(graph, index) > 0
                cost = distance_at(graph, other.spot)
            graph.costs[costs + pair_index(slot, other_slot)] = cost
    return True


@inlined
def _note_evenness(view: MapView, graph: Graph, index: int) -> None:
    """The block is left loaded, unless it is plain."""
    block, (left, bottom) = graph.blocks[index], corner_of(graph.state[0], index)
    least, most, open_steps = 1.0, 1.0, 255
    for up in range(BLOCK):
        masks = graph.steps[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):
            open_steps &= int(masks[across])
    is_open = open_steps == 255 and block.counts[EDGES] == block.counts[NODES] == 0
    if view.weighted or not is_open:
        load_block(view, graph, index)
    if view.weighted:
        least, most = math.inf, 0.0
        for spot in range(FIRST, END):
            weight = graph.sweep[0].weights[spot]
            least, most = min(least, weight), max(most, weight if weight < math.inf else 0.0)
    block.even, block.plain, block.weight = least == most, least == most and is_open, least


@helper
def _label_regions(graph: Graph, index: int) -> int:
    """By union and find, in which each spot leads to an earlier one. Returns how many there are."""
    block, (left, bottom) = graph.blocks[index], corner_of(graph.state[0], index)
    leads, (first, end), count = graph.sweep[0].tallies, span_of(block, NODES), 0
    for up in range(BLOCK):
        masks = graph.steps[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):
            spot = FIRST + up * STRIDE + across
            west, south = across and masks[across] & 4, up and masks[across] & 8
            leads[spot] = leads[spot - 1] if west else leads[spot - STRIDE] if south else spot
            if west and south and leads[spot] != leads[spot - STRIDE]:
                _unite(graph, spot, spot - STRIDE)
    for place in range(first, end):
        graph.nodes[place].region = SHEET + place
    for place in range(block.starts[EDGES], block.starts[EDGES] + block.counts[EDGES]):
        if graph.edges[place].target_spot:
            _unite(graph, graph.edges[place].spot, graph.edges[place].target_spot)
    # In order, each spot's lead gives way to its label, which the spot that it led to has by then.
    for up in range(BLOCK):
        labels = graph.labels[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):
            spot = FIRST + up * STRIDE + across
            if labels[across]:
                count += leads[spot] == spot
                labels[across] = leads[spot] = count if leads[spot] == spot else leads[leads[spot]]
    for place in range(first, end):
        node = graph.nodes[place]
        count += node.region == SHEET + place
        node.region = count if node.region == SHEET + place else _lead_of(graph, node.region)
    return count


@inlined
def _lead_of(graph: Graph, spot: int) -> int:
    return int(graph.sweep[0].tallies[spot]) if spot < SHEET else graph.nodes[spot - SHEET].region


@inlined
def _unite(graph: Graph, one: int, other: int) -> None:
    while _lead_of(graph, one) != one:
        one = _lead_of(graph, one)
    while _lead_of(graph, other) != other:
        other = _lead_of(graph, other)
    if max(one, other) < SHEET:
        graph.sweep[0].tallies[max(one, other)] = min(one, other)
    else:
        graph.nodes[max(one, other) - SHEET].region = min(one, other)


@helper
def _place_entrances(view: MapView, graph: Graph, index: int, crossings: Rows[Crossing]) -> int:
    """As many as the block has room for. Returns how many it needs."""
    state, block, count = graph.state[0], graph.blocks[index], 0
    for way in range(8 if block.counts[EDGES] else 4):
        across, up = direction(way)
        column, row = index % state.columns + across, index // state.columns + up
        if not (0 <= column < state.columns and 0 <= row < state.rows):
            continue
        other = row * state.columns + column
        # Both blocks must make the same choice, so it is always made from the first one's side.
        found = _list_crossings(view, graph, min(index, other), max(index, other), crossings)
        _group_crossings(graph, crossings, found)
        for place in range(found):
            if crossings[place].group != place:
                continue
            if count < block.rooms[ENTRANCES]:
                chosen, entrance = (
                    crossings[crossings[place].best],
                    graph.entrances[block.starts[ENTRANCES] + count],
                )
                entrance.node = chosen.source if index < other else chosen.target
                entrance.other = chosen.target if index < other else chosen.source
                entrance.x, entrance.y = point_of(graph, entrance.node)
                entrance.step, entrance.block = chosen.cost, index
                entrance.spot = spot_of(graph, entrance.node)
                entrance.region = region_of(graph, entrance.node)
            count += 1
    return count


@inlined
def _list_crossings(
    view: MapView, graph: Graph, index: int, other: int, crossings: Rows[Crossing]
) -> int:
    """The straight steps, in order along the side, and then the edges."""
    state, count = graph.state[0], 0
    (left, bottom), (to_left, to_bottom) = corner_of(state, index), corner_of(state, other)
    across, up = int(to_bottom == bottom), int(to_left == left)
    for along in range(BLOCK if across or up else 0):
        column = left + (BLOCK - 1 if across else along)
        row = bottom + (BLOCK - 1 if up else along)
        if graph.steps[row, column] >> up & 1:
            crossing, count = crossings[count], count + 1
            crossing.source, crossing.target = (
                node_at(column, row),
                node_at(column + across, row + up),
            )
            crossing.cost = 1.0
            if view.weighted:
                beyond = lattice_weight(view, state, column + across, row + up)
                crossing.cost = 0.5 * (lattice_weight(view, state, column, row) + beyond)
    first, end = span_of(graph.blocks[index], EDGES)
    for place in range(first, end - 1):
        edge = graph.edges[place]
        if not edge.target_spot and block_of(state, edge.target) == other:
            crossing, count = crossings[count], count + 1
            crossing.source, crossing.target, crossing.cost = edge.source, edge.target, edge.cost
    return count


@inlined
def _is_step(crossing: Crossing) -> bool:
    return number_in_cell(crossing.source | crossing.target) == 0


@inlined
def _group_of(crossings: Rows[Crossing], place: int) -> int:
    while crossings[place].group != place:
        place = crossings[place].group
    return place


@helper
def _group_crossings(graph: Graph, crossings: Rows[Crossing], count: int) -> None:
    """Crossings whose ends are neighbours on both sides need only one entrance between them."""
    for place in range(count):
        crossing = crossings[place]
        crossing.group = crossing.last = crossing.best = place
        for earlier in range(max(place - 1, 0) if _is_step(crossing) else 0, place):
            other = crossings[earlier]
            near = _adjoin(graph, crossing.source, other.source)
            if near and _adjoin(graph, crossing.target, other.target):
                one, two = _group_of(crossings, place), _group_of(crossings, earlier)
                crossings[max(one, two)].group = min(one, two)
    for place in range(count):
        if _is_step(crossings[place]):
            crossings[_group_of(crossings, place)].last = place
    for place in range(count):
        group = _group_of(crossings, place)
        first, crossing = crossings[group], crossings[place]
        middle, best = (group + first.last + 1) // 2, crossings[first.best]
        cost = crossing.cost * (1.0 + _OFF_MIDDLE * abs(place - middle))
        better = cost < best.cost * (1.0 + _OFF_MIDDLE * abs(first.best - middle))
        if better and _is_step(crossing) == _is_step(best):
            first.best = place


@inlined
def _adjoin(graph: Graph, one: int, other: int) -> bool:
    (column, row), (to_column, to_row) = cell_of_node(one), cell_of_node(other)
    across, up = to_column - column, to_row - row
    if one == other or max(abs(across), abs(up)) > EDGE_REACH:
        return one == other
    if number_in_cell(one | other) == 0:
        way = abs(up) + 2 * int(across + up < 0)
        return abs(across) + abs(up) == 1 and bool(graph.steps[row, column] >> way & 1)
    at = first_edge(graph, one)
    while graph.edges[at].source == one and graph.edges[at].target != other:
        at += 1
    return graph.edges[at].source == one


@helper
def pair_entrances(graph: Graph, index: int) -> None:
    first, end = span_of(graph.blocks[index], ENTRANCES)
    for place in range(first, end):
        entrance = graph.entrances[place]
        start, stop = span_of(graph.blocks[block_of(graph.state[0], entrance.other)], ENTRANCES)
        for twin in range(start, stop):
            other = graph.entrances[twin]
            if other.node == entrance.other and other.other == entrance.node:
                entrance.twin, other.twin = twin, place
