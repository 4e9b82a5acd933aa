"""Reading, editing and writing large sets of HMMs, which are generated."""

from itertools import product

import numpy as np
from table import Case

from mmtk.core.definitions import Definitions, Gaussian, Hmm, Macro, Mixture, State, Values
from mmtk.core.kinds import parse_kind
from mmtk.formats.mmf_writer import format_macros

SIZES = {
    "short": "10 triphones",
    "usual": "2,000 triphones, untied or on 500 states of 16 Gaussians",
    "tenfold": "20,000, on 80,000 Gaussians",
}
_COPY = "HHEd -H tied.mmf -w out/mmf /dev/null list"
CASES = [
    Case("`HHEd`: text in and out", _COPY),
    Case("`HHEd`: binary in and out", "HHEd -B -H binary.mmf -w out/mmf /dev/null list"),
    Case("`HHEd`: 16 to 20 components", "HHEd -B -H binary.mmf -w out/mmf grow.hed list"),
    Case("`HHEd`: tying by trees", "HHEd -B -H untied.mmf -w out/mmf tree.hed list"),
    Case(
        "`mm-convert from-htk`",
        "mm-convert from-htk --hmm-list list -o out/am tied.mmf",
        {"HTK": _COPY.replace("-w", "-B -w")},
    ),
    Case("`mm-convert to-htk`", "mm-convert to-htk -o out am", {"HTK": _COPY.replace("tied", "binary")}),
]
_PHONES = [f"p{number}" for number in range(40)]


def prepare(bench, size):
    count, generator = {"short": 10, "usual": 2000, "tenfold": 20_000}[size], np.random.default_rng(0)
    contexts = generator.permutation(list(product(_PHONES, repeat=3)))[:count]
    names, centres = [f"{left}-{phone}+{right}" for left, phone, right in contexts], sorted(set(contexts[:, 1]))
    effects = dict(zip(_PHONES, generator.normal(size=(40, 39)), strict=True))

    def state(size, centre=0):
        means, variances = generator.normal(centre, 0.3, (size, 39)), generator.uniform(1, 2, (size, 39))
        gaussians = [Gaussian(Values(mean), Values(variance)) for mean, variance in zip(means, variances, strict=True)]
        return State([Mixture([1 / size] * size, gaussians)], Values(np.ones(1)))

    shared = [state(16) for _ in range(count // 4)]
    tied = [[shared[(n + place * (n // 7)) % len(shared)] for place in range(3)] for n in range(count)]
    untied = [[state(1, effects[phone]) for phone in own] for own in contexts]
    _write(bench, "tied.mmf", dict(zip(names, tied, strict=True)), shared, binary=False)
    _write(bench, "binary.mmf", dict(zip(names, tied, strict=True)), shared, binary=True)
    _write(bench, "untied.mmf", dict(zip(names, untied, strict=True)), [], binary=True)
    bench.write("list", names)
    bench.write("stats", (f'{n} "{name}" 10 30.0 30.0 30.0' for n, name in enumerate(names, 1)))
    bench.write("grow.hed", ["MU 20 {*.state[2-4].mix}"])
    classes = [generator.permutation(_PHONES)[: 1 + number % 12] for number in range(100)]
    questions = [
        f'QS "q{side}{number}" {{{",".join(pattern.format(phone) for phone in phones)}}}'
        for side, pattern in enumerate(("{}-*", "*+{}"))
        for number, phones in enumerate(classes)
    ]
    trees = [f'TB 350.0 "{p}_{s}_" {{(*-{p}+*).state[{s}]}}' for p in centres for s in (2, 3, 4)]
    bench.write("tree.hed", ["RO 100.0 stats", *questions, *trees, "CO out/tiedlist", "ST out/trees"])
    bench.shell("mm-convert from-htk --hmm-list list -o am binary.mmf")


def _write(bench, name, states_by_model, shared, binary):
    definitions = Definitions(parse_kind("MFCC_0_D_A"), [39])
    matrix = Values(np.diag([0, 0.5, 0.5, 0.5, 0]) + np.diag([1, 0.5, 0.5, 0.5], 1))
    definitions.macros = {matrix: Macro("~t", "t")} | {own: Macro("~s", f"s{n}") for n, own in enumerate(shared)}
    definitions.macros |= {Hmm(states, matrix): Macro("~h", model) for model, states in states_by_model.items()}
    (bench.folder / name).write_bytes(format_macros(definitions, definitions.macros, binary))
