"""HTK's base classes and regression trees, which say which Gaussians share a transform."""

import re

import numpy as np

from mmtk.core.definitions import listing_place
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.core.transforms import NO_PARENT, RegressionTree
from mmtk.core.wildcards import matching
from mmtk.formats.item_lists import chosen, parse_item_list
from mmtk.formats.text import quote, read_words

_CLASS = re.compile(r"<CLASS>\s*(\d{1,6})\s*\{([^{}]*)\}", re.IGNORECASE)
_NODE = re.compile(r"<(T?)NODE>\s*(\d{1,6})\s+\d+((?:\s+\d{1,6})+)", re.IGNORECASE)
_BASE_NAME = re.compile(r'<BASECLASS>\s*~b\s*"([^"]*)"', re.IGNORECASE)


def read_base_classes(path: str, hmms: HmmSet) -> np.ndarray:
    """Each Gaussian's class, from 0."""
    classes, starts = np.full(len(hmms.mixtures.weights), -1), hmms.mixtures.starts.tolist()
    for number, items in _CLASS.findall(read_words(path)):
        try:
            item_sets = parse_item_list(f"{{{items}}}")
        except UserError as error:
            raise error.at(path) from None
        for patterns, _, states, _, components in item_sets:
            for unit in {hmms.units[name] for name in matching(patterns, hmms.units)}:
                senones = hmms.topology.senones_of(unit).tolist()
                for first, end in (
                    starts[senones[state] : senones[state] + 2] for state in chosen(states, 2, len(senones))
                ):
                    for component in chosen(components, 1, end - first):
                        classes[first + component] = int(number) - 1
    if missing := int((classes < 0).sum()):
        raise UserError(f"leaves {missing:,} Gaussians without a class", path=path, remedy="it may be another model's")
    return classes


def format_base_classes(name: str, classes: np.ndarray, hmms: HmmSet) -> str:
    starts = hmms.mixtures.starts
    items: list[list[str]] = [[] for _ in range(classes.max() + 1)]
    met = set()
    for unit, model in sorted(enumerate(hmms.unit_names), key=lambda pair: listing_place(pair[1])):
        written = quote(model, always=re.search(r"[.,(){}]", model) is not None)
        for state, senone in enumerate(hmms.topology.senones_of(unit).tolist(), 2):
            for component, own in enumerate(
                classes[starts[senone] : starts[senone + 1]] if senone not in met else (), 1
            ):
                items[own].append(f"{written}.state[{state}].mix[{component}]")
            met.add(senone)
    if len(items) == 1:
        items = [[f"*.state[2-{hmms.topology.matrix_sizes.max() - 1}].mix[1-{np.diff(starts).max()}]"]]
    head = f"~b {quote(name, always=True)}\n<MMFIDMASK> *\n<PARAMETERS> MIXBASE\n<NUMCLASSES> {len(items)}\n"
    return head + "".join(f"<CLASS> {number} {{{','.join(own)}}}\n" for number, own in enumerate(items, 1))


def base_name_in_tree(path: str) -> str | None:
    found = _BASE_NAME.search(read_words(path))
    return found[1] if found else None


def read_regression_tree(path: str, classes: np.ndarray) -> RegressionTree:
    children: dict[int, list[int]] = {}
    owned: dict[int, list[int]] = {}
    for terminal, node, numbers in _NODE.findall(read_words(path)):
        (owned if terminal else children)[int(node)] = [int(number) for number in numbers.split()]
    order, parents, leaves = [1], [NO_PARENT], np.full(classes.max() + 1, -1)
    for place, node in enumerate(order):
        below = children.pop(node, [])
        order += below
        parents += [place] * len(below)
        leaves[[number - 1 for number in owned.get(node, []) if 0 < number <= len(leaves)]] = place
    if (leaves < 0).any():
        raise UserError(f"no node of the tree has the class {leaves.argmin() + 1}", path=path)
    return RegressionTree(classes, leaves, np.array(parents))


def format_regression_tree(name: str, tree: RegressionTree) -> str:
    lines = [f"~r {quote(f'{name}.tree', always=True)}", f"<BASECLASS>~b {quote(f'{name}.base', always=True)}"]
    for node in range(len(tree.parents)):
        below, owned = np.flatnonzero(tree.parents == node) + 1, np.flatnonzero(tree.leaves == node) + 1
        inner = f"<NODE> {node + 1} {len(below)} " + "".join(f"{child} " for child in below)
        lines.append(inner if len(below) else f"<TNODE> {node + 1} 1 {owned[0]}")
    return "\n".join(lines) + "\n"
