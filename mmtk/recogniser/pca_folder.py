"""Principal components as a model folder."""

from mmtk.batch.output import Outputs
from mmtk.features.pca import Components
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "pca"


def save_components(components: Components, path: str, outputs: Outputs) -> None:
    write_folder(outputs, path, KIND, {"dimensions": len(components.mean)}, components._asdict())


def load_components(path: str) -> Components:
    with open_folder(path, KIND) as folder:
        size = int(folder.number("dimensions", 1))
        shapes = {"mean": (size,), "axes": (size, size), "variances": (size,)}
        return Components(**{name: folder.floats(name, shape) for name, shape in shapes.items()})
