"""The folder of a gaze language model."""

from typing import NamedTuple

from mmtk.batch.output import Outputs
from mmtk.core.ngram import NgramModel
from mmtk.core.transcription import UNKNOWN_WORD
from mmtk.formats.arpa import format_arpa, read_arpa
from mmtk.formats.text import quote
from mmtk.gaze.evidence import LAG_EDGES, Lag
from mmtk.gaze.word_model import Lexis
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "gaze-lm"
# For the --lm and --classes of mm-decode.
CLASS_BIGRAM, MEMBERS = "classes.arpa", "classes.txt"


class GazeModel(NamedTuple):
    lexis: Lexis
    class_bigram: NgramModel
    lag: Lag


def save_gaze_model(outputs: Outputs, path: str, model: GazeModel) -> None:
    lexis, lag = model.lexis, model.lag
    manifest = {"lag_edges": LAG_EDGES.tolist(), "weights": lag.weights.tolist(), "scene_alone": lag.scene_alone}
    manifest |= {"classes": lexis.classes, "areas": lexis.areas, "words": lexis.words}
    arrays = {
        "word_classes": lexis.word_classes,
        "baseline": lexis.baseline,
        "links": lexis.links,
        "salience": lag.salience,
    }
    members = zip(lexis.word_classes.tolist(), lexis.baseline.tolist(), lexis.words, strict=True)
    texts = {
        CLASS_BIGRAM: "".join(format_arpa(model.class_bigram)),
        MEMBERS: "".join(f"{quote(lexis.classes[c])} {p:.6g} {quote(w)}\n" for c, p, w in members if w != UNKNOWN_WORD),
    }
    write_folder(outputs, path, KIND, manifest, arrays, texts)


def load_gaze_model(path: str) -> GazeModel:
    with open_folder(path, KIND) as folder:
        words, classes, areas = folder.names("words"), folder.names("classes"), folder.names("areas", 0)
        word_classes = folder.integers("word_classes", (len(words),), 0, len(classes) - 1)
        baseline = folder.floats("baseline", (len(words),), 1e-30)
        links = folder.floats("links", (len(areas), len(words)), 0)
        weights, salience = (
            folder.floats("weights", LAG_EDGES.shape, 0),
            folder.floats("salience", (len(areas),), 0),
        )
        lag = Lag(weights, folder.number("scene_alone", 0, 1e30), salience)
        lexis = Lexis(words, classes, word_classes, baseline, areas, links)
        return GazeModel(lexis, read_arpa(folder.file(CLASS_BIGRAM)), lag)
