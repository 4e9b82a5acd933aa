"""How a fuser is kept in a model folder."""

from dataclasses import asdict

from mmtk.batch.output import Outputs
from mmtk.fusion.continuous import ROLES, Switching
from mmtk.fusion.fuser import Fuser
from mmtk.fusion.options import METHODS, Timing
from mmtk.fusion.perceptron import Perceptron
from mmtk.fusion.pooling import CURVE_TERMS, NO_COLUMN, Pool
from mmtk.fusion.slots import Slots
from mmtk.recogniser.folder import Folder, checked_names, open_folder, write_folder

KIND = "fuser"


def save_fuser(fuser: Fuser, path: str, outputs: Outputs) -> None:
    combiner = fuser.combiner
    manifest: dict[str, object] = {"method": fuser.method, "files": fuser.files, "timing": asdict(fuser.timing)}
    manifest |= {"slots": asdict(fuser.slots), "classes": fuser.classes}
    manifest |= {"switching": fuser.switching._asdict()} if fuser.switching else {}
    if isinstance(combiner, Pool):
        write_folder(outputs, path, KIND, manifest, combiner._asdict())
    else:
        arrays = {f"layer{depth}": layer for depth, layer in enumerate(combiner.layers)}
        write_folder(outputs, path, KIND, manifest | {"layers": len(arrays)}, arrays)


def load_fuser(path: str) -> Fuser:
    with open_folder(path, KIND) as folder:
        manifest, stored = folder.manifest, folder.manifest["slots"]
        names = (None if stored[key] is None else checked_names([stored[key]], key)[0] for key in ("separator", "null"))
        slots = Slots([checked_names(values, "a slot") for values in stored["values"]], *names)
        files = list(map(str, manifest["files"]))
        classes = [checked_names(own, "classes", 0) for own in manifest["classes"]]
        if (
            manifest["method"] not in METHODS
            or len(classes) != len(files) * len(slots.values)
            or not classes
            or not (slots.separator or len(slots.values) == 1)
        ):
            raise ValueError("the manifest does not fit together")
        outputs = sum(map(len, slots.values))
        read = _read_pool if manifest["method"] == "calibrated" else _read_perceptron
        timing = _read_timing(folder.part("timing"))
        switching = None
        if "switching" in manifest:
            terms = folder.part("switching")
            switching = Switching(terms.number("penalty", 0), terms.number("null_bonus"))
        widths = [len(names) for names in classes for _ in range(ROLES if switching else 1)]
        return Fuser(manifest["method"], timing, slots, files, classes, read(folder, widths, outputs), switching)


def _read_timing(stored: Folder) -> Timing:
    window = None if stored.manifest["window"] is None else int(stored.number("window", 0, 1e12))
    return Timing(window, int(stored.number("tolerance", 0, 1e12)))


def _read_pool(folder: Folder, widths: list[int], outputs: int) -> Pool:
    pool = Pool(
        folder.floats("temperatures", (len(widths),), 1e-9),
        folder.integers("columns", (len(widths), outputs), NO_COLUMN, max(widths)),
        folder.floats("curves", (len(widths), CURVE_TERMS)),
        folder.floats("correction", (sum(widths) + 1, outputs)),
    )
    if (widths <= pool.columns.T).any():
        raise ValueError("a column is out of range")
    return pool


def _read_perceptron(folder: Folder, widths: list[int], outputs: int) -> Perceptron:
    count, inputs, layers = int(folder.number("layers", 1, 100)), sum(widths), []
    for depth in range(count):
        layers.append(folder.floats(f"layer{depth}", (inputs + 1, outputs if depth == count - 1 else -1)))
        inputs = layers[-1].shape[1]
    return Perceptron(layers, folder.manifest["method"] == "decisions")
