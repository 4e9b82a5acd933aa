"""The kernels of Viterbi beam search.

A token is a graph node under a language-model history. Tokens of one history lie together, and recombine through
`slots`, which maps a node to its token and is never cleared: a slot counts only if its token points back. A frame
changes nothing lasting until it is whole, so a full buffer can be grown and the frame taken again.
"""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, FloatMatrix, Ints, Longs
from mmtk.core.containers import FULL, Numbering
from mmtk.core.kernel import helper, kernel
from mmtk.core.lanes import LANES
from mmtk.hmm.gaussians import Block, Gaussians, load_block, score_senones
from mmtk.language.automaton import Automaton
from mmtk.language.bias import NO_BIAS, PASSED_OVER, Bias, weight_at
from mmtk.language.history import extend_history, split_history
from mmtk.search.graph import ENDS_SPOKEN_WORD, Graph
from mmtk.search.traces import NO_TRACE, OVERFLOWED, RECORDS, Traces, join, naming, record, wins_tie

DONE, TOKENS_FULL, TRACES_FULL, HISTORIES_FULL = 0, -1, -2, -3
# Indices into `Workspace.counts`.
LIVE, NULLS, WORD_ENDS, FRAME, PERIOD = range(5)
# Indices into `Workspace.limits`.
THRESHOLD, LATTICE_BEAM = range(2)
HISTOGRAM_BINS = 256
# The end of a word, then the end of the sentence, may fall between two frames. One more round is for skipped words.
_WORD_ROUNDS = 3
_WORD_BEAM_SHARE = 0.7
# Tokens at one node have the same sounds ahead of them, so only the language model can close a gap between them.
_NODE_BEAM_SHARE, _LEAST_NODE_BEAM = 0.15, 3.5
_LATTICE_SHARE = 0.7


class Tokens(NamedTuple):
    nodes: Ints
    histories: Ints
    traces: Ints
    scores: Doubles
    # Chains the nulls or word ends of one history; 0 ends a chain, so links are indices plus one. Otherwise spare.
    links: Ints


class Workspace(NamedTuple):
    live: Tokens
    fresh: Tokens
    nulls: Tokens
    passed: Tokens  # the nulls, but with the scores that they leave their junctions with
    word_ends: Tokens
    traces: Traces
    slots: Ints
    node_bests: Doubles  # -inf between frames
    chain_heads: Ints  # for each history; all 0 between frames
    pairs: Numbering
    histogram: Ints
    counts: Longs
    limits: Doubles


class Task(NamedTuple):
    graph: Graph
    gaussians: Gaussians
    language_model: Automaton
    lm_scale: float
    trace_states: bool
    bias: Bias = NO_BIAS


@kernel
def advance(task: Task, work: Workspace, block: Block, frames: FloatMatrix, beam: float, max_active: int) -> int:
    """Takes the frames, and leaves in `work.passed` the junctions that paths reach after the last."""
    for t in range(len(frames) + 1):
        traces_before = work.traces.counts[RECORDS]
        status = _reach_junctions(task, work, beam)
        if status == DONE and t < len(frames):
            if t % LANES == 0:
                load_block(block, frames, t)
            node_beam = _node_beam(task, work, beam)
            status = _enter_states(task.graph, work, node_beam)
            if status >= 0:
                status = _score_and_prune(task, work, block, status, t % LANES, beam, node_beam, max_active)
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
def _offer(
    graph: Graph,
    work: Workspace,
    tokens: Tokens,
    first: int,
    unread: int,
    count: int,
    node: int,
    history: int,
    trace: int,
    score: float,
) -> int:
    """Keeps the better of two tokens at a node, within the group from `first`, and returns the new count.

    A token before `unread` has been passed on already, so a rival that matters joins the queue behind it.
    """
    slot, best = work.slots[np.uint32(node)], True
    if first <= slot < count and tokens.nodes[np.uint32(slot)] == node:
        place = np.uint32(slot)
        rival, rival_trace = tokens.scores[place], tokens.traces[place]
        gap = abs(score - rival)
        if slot >= unread and gap > work.limits[LATTICE_BEAM]:
            # The usual case, with no branch on who wins, which could not be predicted.
            tokens.scores[place] = score if score > rival else rival
            tokens.traces[place] = rival_trace + (trace - rival_trace) * (score > rival)
            return count
        best = score > rival or (score == rival and wins_tie(work.traces, graph.words, trace, rival_trace))
        keeps_both = gap < work.limits[LATTICE_BEAM] and trace != rival_trace
        if slot >= unread:
            winner, loser = (trace, rival_trace) if best else (rival_trace, trace)
            tokens.scores[place] = score if best else rival
            tokens.traces[place] = join(work.traces, winner, loser, gap) if keeps_both else winner
            return count
        if not (best or (keeps_both and gap > 0)):
            return count
    place = np.uint32(count)
    if best:
        work.slots[np.uint32(node)] = count
    tokens.nodes[place], tokens.histories[place] = node, history
    tokens.traces[place], tokens.scores[place] = trace, score
    return count + 1


@helper
def _pass_to_junctions(
    graph: Graph, work: Workspace, origin: Tokens, token: int, first: int, unread: int, count: int
) -> int:
    """Returns the new count, or TOKENS_FULL."""
    place = np.uint32(token)
    group = 2 * np.uint32(origin.nodes[place]) + 1
    first_arc, end_arc = np.uint32(graph.arc_starts[group]), np.uint32(graph.arc_starts[group + 1])
    if count + np.int64(end_arc - first_arc) > len(work.nulls.nodes):
        return TOKENS_FULL
    history, trace, score = origin.histories[place], origin.traces[place], origin.scores[place]
    threshold = work.limits[THRESHOLD]
    for arc in range(first_arc, end_arc):
        moved = score + graph.arc_weights[arc]
        if moved > threshold:
            count = _offer(graph, work, work.nulls, first, unread, count, graph.arc_targets[arc], history, trace, moved)
    return count


@helper
def _list_leavers(graph: Graph, work: Workspace) -> int:
    """Lists in `live.links` the live tokens that have arcs to junctions, and returns their number."""
    live, count = work.live, 0
    for token in range(work.counts[LIVE]):
        group = 2 * np.uint32(live.nodes[token]) + 1
        live.links[np.uint32(count)] = token
        count += graph.arc_starts[group + 1] > graph.arc_starts[group]
    return count


@helper
def _reach_junctions(task: Task, work: Workspace, beam: float) -> int:
    """First from the live tokens; then, under their new histories, from the word ends that this found."""
    live, ends, nulls = work.live, work.word_ends, work.nulls
    work.counts[WORD_ENDS] = 0
    leavers, leaver_count = live.links, _list_leavers(task.graph, work)
    count = leaver = 0
    end = round_end = rounds = 0
    while True:
        first = scored_until = count
        if leaver < leaver_count:
            history = live.histories[leavers[leaver]]
            while leaver < leaver_count and live.histories[leavers[leaver]] == history and count >= 0:
                count = _pass_to_junctions(task.graph, work, live, leavers[leaver], first, first, count)
                leaver += 1
        elif end < round_end:
            history = ends.histories[end]
            link, work.chain_heads[history] = work.chain_heads[history], 0
            while link and count >= 0:
                i, link = link - 1, ends.links[link - 1]
                if count == len(nulls.nodes):
                    return TOKENS_FULL
                count = _offer(
                    task.graph, work, nulls, first, first, count, ends.nodes[i], history, ends.traces[i], ends.scores[i]
                )
            scored_until = count
            end += 1
        elif end < work.counts[WORD_ENDS] and rounds < _WORD_ROUNDS:
            round_end, rounds = work.counts[WORD_ENDS], rounds + 1
            _chain_word_ends(work, end, round_end, beam * _WORD_BEAM_SHARE if rounds == 1 else np.inf)
        else:
            work.counts[NULLS] = count
            return DONE
        if count > first:
            count = _close(task, work, first, scored_until, count)
        if count < 0:
            return count


@helper
def _chain_word_ends(work: Workspace, first: int, end: int, beam: float) -> None:
    """Each word end may start a copy of the whole vocabulary, so they compete under a beam of their own."""
    ends = work.word_ends
    best = -np.inf
    for i in range(first, end):
        best = max(best, ends.scores[i])
    for i in range(first, end):
        if ends.scores[i] >= best - beam:
            ends.links[i], work.chain_heads[ends.histories[i]] = work.chain_heads[ends.histories[i]], i + 1


@helper
def _close(task: Task, work: Workspace, first: int, scored_until: int, count: int) -> int:
    """Follows arcs between junctions until none improves. Words that lead to another history stop."""
    graph, passed, ends = task.graph, work.passed, work.word_ends
    token = first
    while token < count:
        node, history = passed.nodes[token], passed.histories[token]
        score, trace, goes_on = work.nulls.scores[token], passed.traces[token], True
        if graph.words[node] >= 0 and token >= scored_until:
            following, language, hope = _name_word(task, work, node, history)
            score, i = score + task.lm_scale * (language + hope), work.counts[WORD_ENDS]
            if following == FULL or i == len(ends.nodes):
                return HISTORIES_FULL if following == FULL else TOKENS_FULL
            margin = score - work.limits[THRESHOLD]
            goes_on = margin > 0 and following == history
            if margin > 0:
                trace = record(work.traces, naming(node), work.counts[FRAME], trace, score, language, margin)
                ends.nodes[i], ends.histories[i], ends.traces[i], ends.scores[i] = node, following, trace, score
                work.counts[WORD_ENDS] += not goes_on
        if goes_on and graph.duties[node]:
            bias, state = task.bias, split_history(task.language_model, work.pairs, history)[1]
            weight = 0.0
            if state and graph.duties[node] & ENDS_SPOKEN_WORD:
                weight = weight_at(bias, state, work.counts[FRAME] * work.counts[PERIOD])
                score += task.lm_scale * (weight - bias.peaks[state])
            earned = score - task.lm_scale * bias.credits[state]
            trace = record(work.traces, node, work.counts[FRAME], trace, earned, weight, score - work.limits[THRESHOLD])
        passed.scores[token], passed.traces[token], passed.links[token] = score, trace, 0 if goes_on else -1
        if goes_on:
            count = _pass_to_junctions(graph, work, passed, token, first, token + 1, count)
        token += 1
    return count


@helper
def _name_word(task: Task, work: Workspace, node: int, history: int) -> tuple[int, float, float]:
    """The next history, and how far the language model and the bias differ from what the graph has paid ahead."""
    ngrams, bias, word, lm_word = task.language_model, task.bias, task.graph.words[node], task.graph.lm_words[node]
    following, language = extend_history(ngrams, bias, work.pairs, history, word, lm_word)
    if lm_word >= 0:
        language -= ngrams.arc_log_probabilities[lm_word]
    hope = 0.0
    if len(bias.symbols) and bias.symbols[word] != PASSED_OVER and following != FULL:
        old, new = split_history(ngrams, work.pairs, history)[1], split_history(ngrams, work.pairs, following)[1]
        hope = bias.peaks[new] + bias.credits[new] - bias.credits[old] - bias.hopes[word]
    return following, language, hope


@helper
def _enter_states(graph: Graph, work: Workspace, node_beam: float) -> int:
    """Fills `work.fresh`, history by history. Returns its count, or TOKENS_FULL."""
    live, nulls = work.live, work.passed
    if node_beam < np.inf:
        # Whatever these would start would be pruned at once.
        for i in range(work.counts[NULLS]):
            nulls.scores[i] = nulls.scores[i] if nulls.links[i] == 0 else -np.inf
        _prune_within_nodes(work, nulls, work.counts[NULLS], node_beam)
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
            count = _offer(graph, work, work.fresh, first, first, count, graph.arc_targets[arc], history, trace, moved)
    return count


@helper
def _score_and_prune(
    task: Task, work: Workspace, block: Block, count: int, lane: int, beam: float, node_beam: float, max_active: int
) -> int:
    fresh, live = work.fresh, work.live
    if task.trace_states:
        for i in range(count):
            node, trace = fresh.nodes[i], fresh.traces[i]
            if trace == NO_TRACE or work.traces.nodes[trace] != node:
                fresh.traces[i] = record(work.traces, node, work.counts[FRAME], trace, fresh.scores[i], 0.0, 0.0)
    if work.traces.counts[OVERFLOWED]:
        return TRACES_FULL
    if node_beam < np.inf:
        _prune_within_nodes(work, fresh, count, node_beam)
    score_senones(task.gaussians, block, task.graph.senones, fresh.nodes[:count])
    best = -np.inf
    for i in range(count):
        node = np.uint32(fresh.nodes[i])
        fresh.scores[i] = score = fresh.scores[i] + block.scores[np.uint32(task.graph.senones[node]), np.uint32(lane)]
        best = score if score > best else best
    threshold = best - beam
    if 0 < max_active < count:
        threshold = _histogram_threshold(work, count, best, threshold, max_active)
    kept = 0
    for i in range(count):
        place, token = np.uint32(kept), (fresh.nodes[i], fresh.histories[i], fresh.traces[i], fresh.scores[i])
        live.nodes[place], live.histories[place], live.traces[place], live.scores[place] = token
        kept += token[3] > threshold
    work.counts[LIVE], work.limits[THRESHOLD] = kept, threshold
    work.counts[FRAME] += 1
    return DONE


@helper
def _node_beam(task: Task, work: Workspace, beam: float) -> float:
    if len(task.language_model.backoff_targets) == 1 and len(task.bias.symbols) == 0:
        return np.inf
    return max(beam * _NODE_BEAM_SHARE, task.lm_scale * _LEAST_NODE_BEAM, work.limits[LATTICE_BEAM] * _LATTICE_SHARE)


@helper
def _prune_within_nodes(work: Workspace, tokens: Tokens, count: int, beam: float) -> None:
    nodes, scores, bests = tokens.nodes, tokens.scores, work.node_bests
    for i in range(count):
        node = np.uint32(nodes[i])
        bests[node] = scores[i] if scores[i] > bests[node] else bests[node]
    for i in range(count):
        scores[i] = scores[i] if scores[i] >= bests[np.uint32(nodes[i])] - beam else -np.inf
    for i in range(count):
        bests[np.uint32(nodes[i])] = -np.inf


@helper
def _histogram_threshold(work: Workspace, count: int, best: float, threshold: float, max_active: int) -> float:
    scores, worst = work.fresh.scores, best
    for i in range(count):
        worst = scores[i] if threshold < scores[i] < worst else worst
    if worst == best:
        return threshold
    width = (best - worst) / (HISTOGRAM_BINS - 1)
    for index in range(HISTOGRAM_BINS):
        work.histogram[index] = 0
    for i in range(count):
        if scores[i] > threshold:
            work.histogram[min(int((best - scores[i]) / width), HISTOGRAM_BINS - 1)] += 1
    total = 0
    for index in range(HISTOGRAM_BINS - 1):
        total += work.histogram[index]
        if total >= max_active:
            return best - (index + 1) * width
    return threshold
