"""The tokens of Viterbi beam search, and how two of them recombine.

A token is a graph node under a language-model history. Tokens of one history lie together, and recombine through
`slots`, which maps a node to its token and is never cleared: a slot counts only if its token points back.
"""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, Ints, Longs
from mmtk.core.containers import Numbering
from mmtk.core.kernel import helper
from mmtk.hmm.gaussians import Gaussians
from mmtk.language.automaton import Automaton
from mmtk.language.bias import NO_BIAS, Bias
from mmtk.search.graph import Graph
from mmtk.search.traces import Traces, join, wins_tie

DONE, TOKENS_FULL, TRACES_FULL, HISTORIES_FULL = 0, -1, -2, -3
# Indices into `Workspace.counts`.
LIVE, NULLS, WORD_ENDS, FRAME, PERIOD = range(5)
# Indices into `Workspace.limits`.
THRESHOLD, LATTICE_BEAM = range(2)
HISTOGRAM_BINS = 256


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


@helper
def offer(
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
