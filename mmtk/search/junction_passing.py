"""Between two frames: tokens pass through junctions, where words end and histories change."""

import numpy as np

from mmtk.core.containers import FULL
from mmtk.core.kernel import helper
from mmtk.language.bias import PASSED_OVER, weight_at
from mmtk.language.history import extend_history, split_history
from mmtk.search.graph import ENDS_SPOKEN_WORD, Graph
from mmtk.search.tokens import (
    DONE,
    FRAME,
    HISTORIES_FULL,
    LIVE,
    NULLS,
    PERIOD,
    THRESHOLD,
    TOKENS_FULL,
    WORD_ENDS,
    Task,
    Tokens,
    Workspace,
    offer,
)
from mmtk.search.traces import naming, record

# The end of a word, then the end of the sentence, may fall between two frames. One more round is for skipped words.
_WORD_ROUNDS = 3
_WORD_BEAM_SHARE = 0.7


@helper
def reach_junctions(task: Task, work: Workspace, beam: float) -> int:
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
                count = offer(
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
def _list_leavers(graph: Graph, work: Workspace) -> int:
    """Lists in `live.links` the live tokens that have arcs to junctions, and returns their number."""
    live, count = work.live, 0
    for token in range(work.counts[LIVE]):
        group = 2 * np.uint32(live.nodes[token]) + 1
        live.links[np.uint32(count)] = token
        count += graph.arc_starts[group + 1] > graph.arc_starts[group]
    return count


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
            count = offer(graph, work, work.nulls, first, unread, count, graph.arc_targets[arc], history, trace, moved)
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
