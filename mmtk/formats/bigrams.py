"""The two kinds of bigram file that HLStats writes: ARPA in its layout, and a matrix with runs written as p*n."""

import math
from itertools import groupby

from mmtk.core.bigram import Bigram
from mmtk.core.errors import UserError, excerpt
from mmtk.formats.text import parse_number, quote, read_words, split_fields

# ARPA files write -99, to base 10, for never.
_NEVER = -200.0

MOST_PAIRS = 1 << 24


def format_backed_off(bigram: Bigram) -> str:
    def number(log: float) -> str:
        return f"{log / math.log(10):.4f}" if log > -math.inf else "-99.999"

    words = list(map(quote, bigram.words))
    rests = [*(f"\t{number(backoff)}" * bool(backoff) for backoff in bigram.backoffs[:-1]), ""]
    singles = [f"{number(log)}\t{word}{rest}" for word, log, rest in zip(words, bigram.unigrams, rests, strict=True)]
    rows = zip(words, bigram.followers, strict=True)
    pairs = [f"{number(log)}\t{word} {words[after]}" for word, followers in rows for after, log in followers.items()]
    head = ["\\data\\", f"ngram 1={len(singles)}", f"ngram 2={len(pairs)}"]
    return "\n".join([*head, "", "\\1-grams:", *singles, "", "\\2-grams:", *pairs, "", "\\end\\", ""])


def format_matrix(bigram: Bigram) -> str:
    lines = []
    for word, followers in zip(bigram.words, bigram.followers, strict=True):
        values = (math.exp(followers.get(after, -math.inf)) for after in range(len(bigram.words)))
        runs = ((f"{value:.0f}" if value in (0, 1) else f"{value:e}", len(list(run))) for value, run in groupby(values))
        lines.append(f"{quote(word):8} " + "".join(f" {text}" + f"*{size}" * (size > 1) for text, size in runs) + "\n")
    return "".join(lines)


def read_matrix(path: str) -> Bigram:
    words: list[str] = []
    rows: list[list[tuple[float, int]]] = []
    for number, line in enumerate(read_words(path).split("\n"), 1):
        fields = split_fields(line)
        # A row may go on over lines that are indented.
        if fields and (not line[0].isspace() or not rows):
            words.append(fields.pop(0))
            rows.append([])
        try:
            for field in fields:
                rows[-1].append(_run(field))
        except UserError as error:
            raise error.at(path, number) from None
    if {sum(size for _, size in runs) for runs in rows} != {len(words)}:
        raise UserError(f"each row needs a probability for each of the {len(words)} words", path=path)
    if sum(size for runs in rows for probability, size in runs if probability) > MOST_PAIRS:
        raise UserError(f"allows more than {MOST_PAIRS:,} pairs of words", path=path, remedy="use a back-off bigram")
    return Bigram(words, list(map(_followers, rows)), [-math.inf] * len(words), [-math.inf] * len(words))


def _run(field: str) -> tuple[float, int]:
    text, _, count = field.partition("*")
    probability, size = parse_number(text, "a probability"), int(parse_number(count or "1", "a count"))
    if not (0 <= probability <= 1 and size > 0):
        raise UserError(f"{excerpt(field)} is no probability, nor a run of them")
    return probability, size


def _followers(runs: list[tuple[float, int]]) -> dict[int, float]:
    followers, column = dict[int, float](), 0
    for probability, size in runs:
        followers |= dict.fromkeys(range(column, column + size), math.log(probability)) if probability else {}
        column += size
    return followers


def read_backed_off(path: str) -> Bigram:
    from mmtk.formats.arpa import read_arpa

    words, orders = read_arpa(path)
    if len(orders) > 2:
        raise UserError("is more than a bigram", path=path, remedy="use mm-convert network --lm")
    followers: list[dict[int, float]] = [{} for _ in words]
    for grams, logs, _ in orders[1:]:
        for (before, after), log in zip(grams.tolist(), logs.tolist(), strict=True):
            followers[before][after] = log if log > _NEVER else -math.inf
    unigrams, backoffs = ([x if x > _NEVER else -math.inf for x in column.tolist()] for column in orders[0][1:])
    return Bigram(words, followers, unigrams, backoffs)
