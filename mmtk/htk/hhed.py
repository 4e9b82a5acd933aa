"""HHEd: edits a set of HMMs."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.definitions import Definitions, Flattened, State, Values, listing_place, parts_under
from mmtk.core.errors import UserError
from mmtk.core.kinds import parse_kind
from mmtk.core.phone_names import base_phone
from mmtk.core.wildcards import matcher, matching
from mmtk.features.streams import standard_streams
from mmtk.formats.base_classes import format_base_classes, format_regression_tree
from mmtk.formats.edit_scripts import Edit, read_edits
from mmtk.formats.hmm_list import format_name_pairs, read_hmm_list
from mmtk.formats.item_lists import MIXTURE, parse_item_list
from mmtk.formats.mmf_reader import MOST_COMPONENTS, MOST_STREAMS, MacroReader
from mmtk.formats.occupancies import read_occupancies
from mmtk.formats.state_trees import StateTrees, format_state_trees, read_state_trees
from mmtk.hmm import editing, state_clustering
from mmtk.hmm.centroids import split_clusters
from mmtk.hmm.items import Item, find_items
from mmtk.hmm.tying import TyingLimits
from mmtk.htk.command import MODEL_FILE_FLAGS, MODEL_FLAGS, Command, Tool, file_name
from mmtk.htk.edit_language import unsupported
from mmtk.htk.model_io import checked, load_models, save_models

_FLAGS = {"o": "s  extension of new model files", "w": "s  write all models into this one file"}
_SHAREABLE = ("~h", "~s", "~m", "~u", "~v", "~w", "~t")
_LARGE = 1e15


class _Editor:
    def __init__(self, command: Command, definitions: Definitions) -> None:
        self.command, self.definitions, self.saves = command, definitions, True
        self._forest, self._least_occupancy = StateTrees({}, {}), 0.0
        self._occupancies: dict[State, float] = {}
        self._tied = [0, 0]
        # Each command, with the fewest and the most arguments before its item list.
        self.commands: dict[str, tuple[Callable[[Edit], None], int, int | None]] = {
            "AT": (self._set_transitions, 3, 3),
            "AU": (self._add_unseen, 1, 1),
            "CL": (lambda edit: editing.clone(definitions, read_hmm_list(edit.arguments[0])), 1, 1),
            "CO": (self._compact, 1, 1),
            "FA": (self._floor_by_average, 1, 1),
            "FV": (self._load_floors, 1, 1),
            "LS": (lambda edit: self._load_occupancies(edit.arguments[0]), 1, 1),
            "LT": (self._load_trees, 1, 1),
            "MM": (self._make_macros, 1, 1),
            "MU": (self._mix_up, 1, 1),
            "NC": (self._cluster, 2, 2),
            "QS": (self._add_question, 1, 1),
            "RC": (self._regression_classes, 2, 2),
            "RN": (lambda edit: setattr(definitions, "identifier", edit.arguments[0]), 1, 1),
            "RO": (self._set_outlier_threshold, 1, 2),
            "RT": (self._set_transitions, 2, 2),
            "SH": (self._show, 0, 0),
            "SK": (lambda edit: setattr(definitions, "kind", parse_kind(edit.arguments[0])), 1, 1),
            "SS": (self._split_streams, 1, 1),
            "ST": (lambda edit: command.write(edit.arguments[0], format_state_trees(self._forest), True), 1, 1),
            "SU": (self._split_streams, 2, None),
            "TB": (self._build_tree, 2, 2),
            "TC": (self._cluster, 2, 2),
            "TI": (self._tie, 1, 1),
            "TR": (lambda edit: setattr(command, "trace", int(edit.number(0, 0, _LARGE))), 1, 1),
            "UT": (self._untie, 0, 0),
        }

    def _items(self, edit: Edit, *types: str) -> list[Item]:
        items = find_items(self.definitions, parse_item_list(edit.items))
        if not items:
            self.command.warn(f"{edit.path}:{edit.line}: the list of {edit.name} matches nothing")
        elif items[0].type not in types:
            raise edit.error("is not supported for parts of this type")
        return items

    def _parts(self, edit: Edit, *types: str) -> list[Any]:
        return list(dict.fromkeys(item.get() for item in self._items(edit, *types)))

    def states(self) -> list[State]:
        return list(dict.fromkeys(state for hmm in self.definitions.physical() for state in hmm.states))

    def _occupancies_of(self, states: list[State]) -> list[float]:
        if not self._occupancies:
            raise UserError("this needs the statistics of HERest -s", remedy="load them first with LS or RO")
        return [self._occupancies.get(state, 0.0) for state in states]

    def _set_transitions(self, edit: Edit) -> None:
        probability = edit.number(2, 0, 1) if edit.name == "AT" else 0.0
        for matrix in self._parts(edit, "~t"):
            editing.set_transition(matrix, int(edit.number(0, 1, _LARGE)), int(edit.number(1, 1, _LARGE)), probability)

    def _tie_as(self, items: list[Item], name: str) -> Any:
        states = list(dict.fromkeys(item.get() for item in items)) if items[0].type == "~s" else []
        shared = editing.tie(self.definitions, items, name)
        if states and self._occupancies:
            self._occupancies[shared] = sum(self._occupancies_of(states))
        return shared

    def _tie(self, edit: Edit) -> None:
        if items := self._items(edit, *_SHAREABLE):
            self._tie_as(items, edit.arguments[0])

    def _untie(self, edit: Edit) -> None:
        for item in self._items(edit, *_SHAREABLE[1:]):
            item.put(editing.private_copy(self.definitions, item.get()))

    def _make_macros(self, edit: Edit) -> None:
        items = {item.get(): item.type for item in self._items(edit, *_SHAREABLE[1:])}
        for number, part in enumerate([part for part in items if part not in self.definitions.macros], 1):
            editing.name_part(self.definitions, part, items[part], f"{edit.arguments[0]}{number}")

    def _mix_up(self, edit: Edit) -> None:
        size, more = int(edit.number(0, 1, MOST_COMPONENTS)), edit.arguments[0].startswith("+")
        editing.mix_up(self.definitions, self._parts(edit, MIXTURE), size, more)

    def _split_streams(self, edit: Edit) -> None:
        count, size = int(edit.number(0, 1, MOST_STREAMS)), sum(self.definitions.widths)
        columns = standard_streams(self.definitions.kind, size, count)
        if edit.name == "SU":
            widths = [int(edit.number(index, 1, size)) for index in range(1, len(edit.take(count + 1, count + 1)))]
            if sum(widths) != size:
                raise edit.error(f"needs widths that add up to {size}")
            if columns is None or list(map(len, columns)) != widths:
                columns = np.split(np.arange(size), starts_of(widths)[1:-1])
        if columns is None:
            raise edit.error(f"has no way to part {self.definitions.kind} into {count} streams", "use SU")
        editing.split_streams(self.definitions, columns)

    def _load_occupancies(self, path: str) -> None:
        by_name = {self.definitions.name_of(hmm): hmm for hmm in self.definitions.physical()} | self.definitions.models
        for name, occupancies in read_occupancies(path).items():
            if name not in by_name or len(occupancies) != len(by_name[name].states):
                raise UserError(f"has statistics of {name!r}, and the set has no such model", path=path)
            self._occupancies.update(zip(by_name[name].states, occupancies, strict=True))

    def _set_outlier_threshold(self, edit: Edit) -> None:
        self._least_occupancy = edit.number(0, 0, _LARGE)
        for path in edit.arguments[1:]:
            self._load_occupancies(path)

    def _add_question(self, edit: Edit) -> None:
        patterns = tuple(pattern for item_set in parse_item_list(edit.items) for pattern in item_set.patterns)
        if edit.arguments[0] in self._forest.questions:
            raise edit.error(f"defines {edit.arguments[0]!r} a second time")
        if patterns and any(map(matcher(patterns), self.definitions.models)):
            self._forest.questions[edit.arguments[0]] = patterns
        else:
            self.command.warn(f"no model fits the question {edit.arguments[0]}, so it is left out")

    def _build_tree(self, edit: Edit) -> None:
        if not (items := self._items(edit, "~s")):
            return
        if len({item.state for item in items}) > 1:
            raise edit.error("needs the same state of each model")
        names, questions = [self.definitions.name_of(item.hmm) for item in items], self._forest.questions
        states, gain = [item.get() for item in items], edit.number(0, 0, _LARGE)
        moments = state_clustering.state_moments(states, self._occupancies_of(states))
        answers = _answers(tuple(questions.values()), tuple(names))
        limits, merges = TyingLimits(gain, self._least_occupancy), self.command.switch("TREEMERGE", True)
        tree, members = state_clustering.grow_state_tree(
            moments, answers, list(questions), limits, edit.arguments[1], merges
        )
        self._forest.trees[base_phone(names[0]), items[0].state + 2] = tree
        for name, places in members.items():
            shared = self._tie_as([items[place] for place in places], name)
            state_clustering.fit_state(shared, moments[places].sum(axis=0))
        self.command.note(f"\nTB {gain:.2f} {edit.arguments[1]} {{}}\n Tree based clustering\n")
        self._note_tying(edit, len(items), len(members))

    def _cluster(self, edit: Edit) -> None:
        if not (items := self._items(edit, "~s")):
            return
        states, amount = [item.get() for item in items], edit.number(0, 0, _LARGE)
        fewest, widest = (max(int(amount), 1), np.inf) if edit.name == "NC" else (1, amount)
        occupancies = self._occupancies_of(states) if self._least_occupancy else [0.0] * len(states)
        clusters = state_clustering.furthest_neighbour_clusters(
            state_clustering.state_distances(states), fewest, widest, occupancies, self._least_occupancy
        )
        for number, members in enumerate(clusters, 1):
            self._tie_as([items[place] for place in members], f"{edit.arguments[1]}{number}")
        self._note_tying(edit, len(items), len(clusters))

    def _note_tying(self, edit: Edit, before: int, after: int) -> None:
        self._tied = [self._tied[0] + before, self._tied[1] + after]
        own, total = (f"{a}->{b} [{100 * b / a:.1f}%]" for a, b in ((before, after), self._tied))
        self.command.note(f" {edit.name}: Stats {own}  {{ {total} total }}")

    def _load_trees(self, edit: Edit) -> None:
        loaded = read_state_trees(edit.arguments[0])
        self._forest.questions.update(loaded.questions)
        self._forest.trees.update(loaded.trees)

    def _sizes(self) -> str:
        return f"{len(self.definitions.models)} Log/{len(self.definitions.physical())} Phys"

    def _add_unseen(self, edit: Edit) -> None:
        before = self._sizes()
        state_clustering.add_unseen(self.definitions, read_hmm_list(edit.arguments[0]), self._forest)
        self.command.note(f"\nAU {edit.arguments[0]}\n Creating HMMset using trees to add unseen triphones")
        self.command.note(f" AU: {self._sizes()} created from {before}")

    def _compact(self, edit: Edit) -> None:
        editing.compact(definitions := self.definitions)
        names = sorted(definitions.models, key=listing_place)
        pairs = ((name, definitions.name_of(definitions.models[name])) for name in names)
        self.command.write(edit.arguments[0], format_name_pairs(pairs), in_place=True)

    def _show(self, _: Edit) -> None:
        hmms = checked(self.command, self.definitions).hmms
        print(f"{self._sizes()} models, {hmms.mixtures.senone_count} states, {len(hmms.mixtures.weights)} Gaussians")

    def _gaussian_occupancies(self) -> tuple[Flattened, np.ndarray]:
        flattened = checked(self.command, self.definitions)
        mixtures = flattened.hmms.mixtures
        by_state = np.array(self._occupancies_of(flattened.states))
        return flattened, by_state[mixtures.owners // len(mixtures.stream_widths)] * mixtures.weights

    def _floor_by_average(self, edit: Edit) -> None:
        flattened, weights = self._gaussian_occupancies()
        mixtures, floors = flattened.hmms.mixtures, []
        for stream, width in enumerate(self.definitions.widths):
            own = (weights + 1e-30) * (mixtures.streams == stream)
            floors.append(edit.number(0, 0, _LARGE) * np.average(mixtures.variances[:, :width], axis=0, weights=own))
        self._set_floors([floor.astype(np.float32) for floor in floors])

    def _load_floors(self, edit: Edit) -> None:
        reader, widths = MacroReader(), self.definitions.widths
        reader.read(edit.arguments[0])
        reader.definitions.widths = widths
        floors = [(floor or Values(np.zeros(0))).array for floor in reader.definitions.floors()]
        if list(map(len, floors)) != widths:
            raise UserError("lacks a varFloor macro of the right size for each stream", path=edit.arguments[0])
        self._set_floors(floors)

    def _set_floors(self, floors: list[np.ndarray]) -> None:
        self.definitions.set_floors(floors)
        editing.apply_floors(self.definitions, self.states())

    def _regression_classes(self, edit: Edit) -> None:
        flattened, weights = self._gaussian_occupancies()
        mixtures, name = flattened.hmms.mixtures, edit.arguments[1]
        if len(mixtures.stream_widths) > 1:
            raise edit.error("needs models with one stream")
        quiet = set(parts_under(self._gaussians_in(edit)))
        apart = np.array([gaussian in quiet for gaussian in flattened.gaussians])
        count = int(edit.number(0, 1, MOST_COMPONENTS))
        tree = split_clusters(mixtures.means, weights, count, mixtures.variances, apart)
        base = format_base_classes(f"{name}.base", tree.classes, flattened.hmms)
        self.command.write(file_name(f"{name}.base", self.command.text("M")), base)
        self.command.write(file_name(f"{name}.tree", self.command.text("M")), format_regression_tree(name, tree))
        self.saves = False

    def _gaussians_in(self, edit: Edit) -> list[Any]:
        parts = self._parts(edit, "~h", "~s", "~m", MIXTURE) if edit.items else []
        return [inner for part in parts for inner in getattr(part, "gaussians", [part])]


@lru_cache(1)
def _answers(questions: tuple[tuple[str, ...], ...], names: tuple[str, ...]) -> np.ndarray:
    """Names by questions. Questions share most of their patterns, and the trees of one phone their names."""
    patterns = {pattern: row for row, pattern in enumerate(set(chain.from_iterable(questions)))}
    fitting = (set(matching([pattern], names)) for pattern in patterns)
    table = np.array([list(map(own.__contains__, names)) for own in fitting], bool).reshape(-1, len(names))
    rows = [table[list(map(patterns.__getitem__, question))].any(axis=0) for question in questions]
    return np.array(rows, bool).reshape(-1, len(names)).T


def _run(command: Command) -> None:
    edits, definitions = read_edits(command.arguments[0], item_lists=True), load_models(command, command.arguments[1])
    checked(command, definitions)
    editor, spare = _Editor(command, definitions), definitions.macros.keys() - set(parts_under(definitions.physical()))
    for edit in edits:
        if edit.name not in editor.commands:
            raise unsupported(edit)
        edit.take(*editor.commands[edit.name][1:])
    for edit in edits:
        try:
            editor.commands[edit.name][0](edit)
        except UserError as error:
            raise error.at(edit.path, edit.line) from None
    if command.switch("APPLYVFLOOR", True):
        editing.apply_floors(definitions, editor.states())
    kept = {*parts_under(definitions.physical()), *spare, *definitions.floors()}
    definitions.macros = {part: macro for part, macro in definitions.macros.items() if part in kept}
    for (macro_type, name), count in Counter(macro[:2] for macro in definitions.macros.values()).most_common(1):
        if count > 1:
            raise UserError(f'{macro_type} "{name}" would be defined twice', path=command.arguments[0])
    if editor.saves:
        save_models(command, definitions, command.text("o"), command.text("w"))


TOOL = Tool(
    "editFile hmmList",
    {**_FLAGS, **MODEL_FLAGS, **MODEL_FILE_FLAGS},
    _run,
    "HHEd -H hmm1/macros -H hmm1/hmmdefs -M hmm2 mixup.hed phones.list",
)
