"""The kernels of Viterbi beam search, and the passing of tokens into states.

A frame changes nothing lasting until it is whole, so a full buffer can be grown and the frame taken again.
"""

import numpy as np

from mmtk.core.arrays import FloatMatrix
from mmtk.core.kernel import helper, kernel
from mmtk.core.lanes import LANES
from mmtk.hmm.gaussians import Block, load_block
from mmtk.language.history import split_history
from mmtk.search.graph import Graph
from mmtk.search.junction_passing import reach_junctions
from mmtk.search.token_pruning import node_beam_of, prune_within_nodes, score_and_prune
from mmtk.search.tokens import DONE, LIVE, NULLS, THRESHOLD, TOKENS_FULL, TRACES_FULL, Task, Tokens, Workspace, offer
from mmtk.search.traces import OVERFLOWED, RECORDS


@kernel
def advance(task: Task, work: Workspace, block: Block, frames: FloatMatrix, beam: float, max_active: int) -> int:
    """Takes the frames, and leaves in `work.passed` the junctions that paths reach after the last."""
    for t in range(len(frames) + 1):
        traces_before = work.traces.counts[RECORDS]
        status = reach_junctions(task, work, beam)
        if status == DONE and t < len(frames):
            if t % LANES == 0:
                load_block(block, frames, t)
            node_beam = node_beam_of(task, work, beam)
            status = _enter_states(task.graph, work, node_beam)
            if status >= 0:
                status = score_and_prune(task, work, block, status, t % LANES, beam, node_beam, max_active)
        if status == DONE and work.traces.counts[OVERFLOWED]:
            status = TRACES_FULL
        if status != DONE:
            work.traces.counts[RECORDS], work.traces.counts[OVERFLOWED] = traces_before, 0
            return status
    return DONE


@kernel
def list_arrivals(task: Task, work: Workspace, end: int) -> int:
    """Puts in `work.fresh` the paths that are at a junction, without credit for unfinished phrases. Counts them."""
    passed, count = work.passed, 0
    for i in range(work.counts[NULLS]):
        if passed.nodes[i] == end and passed.links[i] >= 0:
            credit = task.bias.credits[split_history(task.language_model, work.pairs, passed.histories[i])[1]]
            work.fresh.traces[count] = passed.traces[i]
            work.fresh.scores[count] = passed.scores[i] - task.lm_scale * credit
            count += 1
    return count


@helper
def _enter_states(graph: Graph, work: Workspace, node_beam: float) -> int:
    """Fills `work.fresh`, history by history. Returns its count, or TOKENS_FULL."""
    live, nulls = work.live, work.passed
    if node_beam < np.inf:
        # Whatever these would start would be pruned at once.
        for i in range(work.counts[NULLS]):
            nulls.scores[i] = nulls.scores[i] if nulls.links[i] == 0 else -np.inf
        prune_within_nodes(work, nulls, work.counts[NULLS], node_beam)
    for i in range(work.counts[NULLS]):
        group = 2 * np.uint32(nulls.nodes[i])
        if (
            (nulls.links[i] == 0)
            & (nulls.scores[i] > -np.inf)
            & (graph.arc_starts[group + 1] > graph.arc_starts[group])
        ):
            nulls.links[i], work.chain_heads[nulls.histories[i]] = work.chain_heads[nulls.histories[i]], i + 1
    count = token = null = 0
    while count >= 0 and (token < work.counts[LIVE] or null < work.counts[NULLS]):
        first = count
        if token < work.counts[LIVE]:
            history = live.histories[token]
            token, count = _move_group(graph, work, token, count)
        else:
            history = nulls.histories[null]
            null += 1
        link, work.chain_heads[history] = work.chain_heads[history], 0
        while link and count >= 0:
            arcs = graph.arc_starts[2 * nulls.nodes[link - 1] :]
            count = _pass_to_states(graph, work, nulls, link - 1, arcs[0], arcs[1], first, count)
            link = nulls.links[link - 1]
    return count


@helper
def _move_group(graph: Graph, work: Workspace, token: int, first: int) -> tuple[int, int]:
    """Moves the live tokens of one history. Returns the token after them, and the new count or TOKENS_FULL.

    A state's first arc is nearly always its loop. Taken before all other arcs, loops meet no rival.
    """
    live, fresh = work.live, work.fresh
    live_count, history = work.counts[LIVE], live.histories[token]
    if first + live_count - token > len(fresh.nodes):
        return token, TOKENS_FULL
    count, first_token, first_arcs, end_arcs = first, token, live.links, fresh.links
    while token < live_count and live.histories[np.uint32(token)] == history:
        source, place = np.uint32(token), np.uint32(count)
        node, trace, score = live.nodes[source], live.traces[source], live.scores[source]
        arc, end = (
            np.uint32(graph.arc_starts[2 * np.uint32(node)]),
            np.uint32(graph.arc_starts[2 * np.uint32(node) + 1]),
        )
        if arc < end and graph.arc_targets[arc] == node:
            fresh.nodes[place], fresh.histories[place], work.slots[np.uint32(node)] = node, history, count
            fresh.traces[place], fresh.scores[place] = trace, score + graph.arc_weights[arc]
            count, arc = count + 1, np.uint32(arc + 1)
        first_arcs[source], end_arcs[source] = arc, end
        token += 1
    for i in range(np.uint32(first_token), np.uint32(token)):
        if count >= 0:
            count = _pass_to_states(graph, work, live, i, first_arcs[i], end_arcs[i], first, count)
    return token, count


@helper
def _pass_to_states(
    graph: Graph, work: Workspace, origin: Tokens, token: int, first_arc: int, end_arc: int, first: int, count: int
) -> int:
    """Returns the new count, or TOKENS_FULL."""
    place = np.uint32(token)
    if count + end_arc - first_arc > len(work.fresh.nodes):
        return TOKENS_FULL
    history, trace, score = origin.histories[place], origin.traces[place], origin.scores[place]
    threshold = work.limits[THRESHOLD]
    for arc in range(np.uint32(first_arc), np.uint32(end_arc)):
        moved = score + graph.arc_weights[arc]
        if moved > threshold:
            count = offer(graph, work, work.fresh, first, first, count, graph.arc_targets[arc], history, trace, moved)
    return count
