"""Edits of a sequence of names that labels and pronunciations have in common."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mmtk.core.phone_names import in_context


class Change(NamedTuple):
    """`old` becomes `new` between a member of `left` and one of `right`. None stands for anything."""

    new: str
    left: Collection[str] | None
    old: str
    right: Collection[str] | None


def neighbours(names: Sequence[str], skipped: Collection[str], first: str, last: str) -> tuple[list[str], list[str]]:
    """The name before and the name after each, looking past those that are skipped."""

    if not skipped:
        return [first, *names][:-1], [*names, last][1:]

    def before(order: Sequence[str], previous: str) -> list[str]:
        found = []
        for name in order:
            found.append(previous)
            previous = previous if name in skipped else name
        return found

    return before(names, first), before(names[::-1], last)[::-1]


def with_contexts(
    names: Sequence[str], sides: str, ends: Sequence[str], boundaries: Collection[str], skipped: Collection[str] = ()
) -> list[str]:
    """`sides` has L, R or both, and `ends` are the contexts beyond the sequence. A boundary takes and gives none."""
    lefts, rights = neighbours(names, skipped, ends[0] if ends else "", ends[-1] if ends else "")
    return [
        name
        if name in boundaries
        else in_context(
            left * ("L" in sides and left not in boundaries), name, right * ("R" in sides and right not in boundaries)
        )
        for left, name, right in zip(lefts, names, rights, strict=True)
    ]


def changes_due(names: Sequence[str], changes: Sequence[Change], skipped: Collection[str] = ()) -> list[Change | None]:
    """For each name, the first change that fits it."""

    def fitting(left: str, name: str, right: str) -> Change | None:
        for change in changes:
            sides = ((change.left, left), (change.right, right))
            if change.old == name and all(members is None or own in members for members, own in sides):
                return change
        return None

    lefts, rights = neighbours(names, skipped, "", "")
    return list(map(fitting, lefts, names, rights))


def merged_spans(names: Sequence[str], run: Sequence[str]) -> list[tuple[int, int, bool]]:
    """Parts the sequence into occurrences of the run and single names: first, last, and whether it is the run."""
    spans, first, run = [], 0, list(run)
    while first < len(names):
        found = list(names[first : first + len(run)]) == run
        spans.append((first, first + (len(run) - 1) * found, found))
        first = spans[-1][1] + 1
    return spans
